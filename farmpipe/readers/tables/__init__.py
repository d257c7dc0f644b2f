"""From rows of cells to a `Grid` of numbers or a `SampleTable`, whatever the format."""
