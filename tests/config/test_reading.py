from pathlib import Path

import jsonschema
import pytest
import yaml

from farmpipe.config.generate_docs import generated_files
from farmpipe.config.keys import config_keys
from farmpipe.config.reading import read_config, validate_config
from farmpipe.core.errors import InputError

ROOT = Path(__file__).parents[2]
REQUIRED = "data: {expression: x.tsv}\noutcome: {column: y}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "config").mkdir(exist_ok=True)
        (tmp_path / "config/config.yaml").write_bytes(text.encode(encoding))
        return read_config(tmp_path)

    return read


@pytest.mark.parametrize("label", ["010", "yes", "no", "On", "1e5", "1.10", "1:30", "2020-01-02"])
def test_a_label_stays_as_typed(read, label):
    config = read(
        f"data:\n  expression: x\n  subset:\n    {label}: {label}\n"
        f"outcome:\n  column: {label}\n  positive: {label}\n"
    )
    assert config.outcome.column == label
    assert config.outcome.positive == [label]
    assert config.data.subset == {label: [label]}


def test_numbers_and_truth_values_mean_what_they_say(read):
    config = read(
        REQUIRED + "seed: 010\nmap: {q: 1e-4}\nevaluation: {stratify: no}\n"
        "factors: {number: 04, robust: Yes}"
    )
    assert (config.seed, config.map.q, config.factors.number) == (10, 0.0001, 4)
    assert (config.evaluation.stratify, config.factors.robust) == (False, True)


def test_a_section_that_is_all_comments_keeps_its_defaults(read):
    assert read(REQUIRED + "factors:\n  # max: 3\ncovariates:\n") == read(REQUIRED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_reads_the_same(read, encoding):
    text = REQUIRED + "covariates: [âge]\n"
    assert read(text.replace("\n", "\r\n"), encoding) == read(text)


def test_an_anchor_can_be_merged_and_overridden(read):
    config = read(
        "data: {expression: x}\noutcome: &o {column: y, positive: 01}\n"
        "validation: [{name: v, outcome: {<<: *o, column: z}}]"
    )
    outcome = config.validation[0].outcome
    assert (outcome.column, outcome.positive) == ("z", ["01"])


def test_values_parsed_by_snakemake_give_the_same_config(read):
    config = read(REQUIRED + "factors: {robust: true}\nmap: {q: 1e-7}\ncovariates: [7]")
    assert validate_config(config.model_dump()) == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REQUIRED + "metods: [lasso]", "unknown key `metods`. Did you mean `methods`?"),
        (REQUIRED + "splits: 5", "Did you mean `evaluation.splits`?"),
        (REQUIRED + "tuning: {Folds: 5}", "Did you mean `tuning.folds`?"),
        (REQUIRED + "tuning: {xyz: 5}", "The keys there are folds."),
        (REQUIRED + "group: {colum: id}", "`group.colum`. Did you mean `group.column`?"),
        (REQUIRED + "group: {pattern: a}", "needs `group.column`"),
        (
            REQUIRED + "validation: [{name: a}, {nme: b}]",
            "(entry 2). Did you mean `validation.name`",
        ),
        ("data: {expresion: x}\noutcome: {column: y}", "Did you mean `data.expression`?"),
        ("data: {expression: x}", "needs `outcome`"),
        (REQUIRED + "methods: [lasso, scadd]", "`methods` (entry 2) is 'scadd', but should be"),
        (REQUIRED + "factors: {number: four}", "should be 'ratio' or be a valid integer."),
        (REQUIRED + "seed: yes", "`seed` is 'yes', but should be a valid integer."),
        (REQUIRED + "factors: 4", "`factors` is '4', but should hold keys with values."),
        (REQUIRED + "tuning: {folds: }", "`tuning.folds` is empty"),
        (REQUIRED + "evaluation: {test_size: 1.5}", "`evaluation.test_size`: must be a share"),
        (REQUIRED + "seed: 1\nseed: 2", "line 4: the key 'seed' appears twice"),
        (REQUIRED + "map:\n  q: 0.1\n  q: 0.2", "line 5: the key 'q' appears twice"),
        (REQUIRED + "map:\n\tq: 0.1", "line 4: "),
        (REQUIRED + "seed: !!python/name:os.getcwd", "line 3: "),
        ("", "must hold keys with values"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_another_encoding_is_refused(read):
    with pytest.raises(InputError, match="not UTF-8"):
        read(REQUIRED + "covariates: [âge]\n", "cp1252")


def test_a_folder_without_a_config_points_to_init(tmp_path):
    with pytest.raises(InputError, match="farmpipe init"):
        read_config(tmp_path)


def test_every_key_has_help_text():
    assert [key for key, field in config_keys().items() if not field.description] == []


def test_the_schema_and_the_reference_are_current():
    for path, text in generated_files().items():
        stored = (ROOT / path).read_text(encoding="utf-8")
        assert stored == text, "run python -m farmpipe.config.generate_docs"


def test_the_schema_accepts_the_example_and_refuses_a_typo():
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_bytes())
    example = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    jsonschema.validate(example, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(example | {"tuning": {"fold": 5}}, schema)
