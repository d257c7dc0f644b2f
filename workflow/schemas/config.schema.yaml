$defs:
  AnnotationSettings:
    additionalProperties: false
    properties:
      path:
        description: The file. Give the path alone unless one of the keys beside it
          is needed.
        title: Path
        type: string
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which of several to read: a sheet, a member of a zip, an R object,
          or a SOFT platform.'
        title: Sheet
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as `cp1251`. By default UTF-8, UTF-16
          and cp1252 are recognised.
        title: Encoding
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark, where numbers such as 1,234 leave it open.
        title: Decimal
      delimiter:
        anyOf:
        - enum:
          - tab
          - comma
          - semicolon
          - bar
          - space
          type: string
        - type: 'null'
        default: null
        description: What separates the cells of a text file. By default, what cuts
          its rows most evenly.
        title: Delimiter
      header:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: The number of the line, or of the sheet's row, that names the
          columns.
        title: Header
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of ids by which this table is matched.
        title: Id
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        description: The order of day, month and year, where dates such as 03/04/2019
          leave it open.
        title: Date Order
      unpack:
        default: true
        description: 'Split a GEO characteristic such as `age: 61; relapse: 0` into
          its facts.'
        title: Unpack
        type: boolean
      symbol:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of gene symbols, where its name does not tell.
        title: Symbol
    required:
    - path
    title: AnnotationSettings
    type: object
  CompareEntry:
    additionalProperties: false
    properties:
      name:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        default: ''
        description: 'Names the row in tables and files: up to 40 letters, digits,
          `_`, `.` and `-`. An entry of

          `sets` needs none.'
        title: Name
      genes:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - additionalProperties:
            type: number
          type: object
        - type: 'null'
        default: null
        description: 'Genes with published weights, or alone. Or a file of either
          kind, or another study''s model

          file.'
        title: Genes
      sets:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - type: 'null'
        default: null
        description: A GMT file, which gives a row for each set. NAME_UP and NAME_DN
          are one signature, NAME.
        title: Sets
      score:
        anyOf:
        - enum:
          - fitted
          - mean
          type: string
        - type: 'null'
        default: null
        description: '`fitted` learns the genes'' weights, and `mean` averages their
          z-scores within a cohort.

          Default: the given weights, or `fitted` without any.'
        title: Score
      direction:
        anyOf:
        - enum:
          - up
          - down
          type: string
        - additionalProperties:
            enum:
            - up
            - down
            type: string
          type: object
        default: up
        description: '`up` if a higher score means the positive class, a higher value
          or an earlier event. With

          `outcomes` it may be given for each, as in `{response: up, os: down}`.'
        title: Direction
      estimator:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'A scikit-learn class with its module, which is imported and
          run. It gets `genes`, or all,

          and the covariates.'
        title: Estimator
      params:
        additionalProperties: true
        default: {}
        description: The estimator's arguments.
        title: Params
        type: object
    title: CompareEntry
    type: object
  CovariateSettings:
    additionalProperties: false
    properties:
      column:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: The clinical column.
        title: Column
      type:
        anyOf:
        - enum:
          - numeric
          - categorical
          type: string
        - type: 'null'
        default: null
        description: 'Default: numeric if most cells are numbers and `reference` is
          not set, else categorical.'
        title: Type
      reference:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'The level that the others are compared with. Default: the first,
          with 2 sorted before 10.'
        title: Reference
      transform:
        default: none
        description: 'What the models take of a skewed number: its natural log, or
          that of 1 plus it.'
        enum:
        - none
        - log
        - log1p
        title: Transform
        type: string
    required:
    - column
    title: CovariateSettings
    type: object
  DataSettings:
    additionalProperties: false
    properties:
      samples:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - $ref: '#/$defs/FileSettings'
          type: array
        - type: 'null'
        default: []
        description: The sample table, or a list of tables to join. Optional where
          the matrix file has one.
        title: Samples
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The id column of each sample table that has it, where matching
          cannot tell.
        title: Id
      subset:
        additionalProperties:
          anyOf:
          - $ref: '#/$defs/PatternSettings'
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        default: {}
        description: 'Keep samples by column: a value, a list of values, or `{pattern:
          REGEX}`.'
        title: Subset
        type: object
      scale:
        anyOf:
        - enum:
          - log
          - linear
          - counts
          - ct
          - as_is
          type: string
        - type: 'null'
        default: null
        description: 'What the values are. `linear` gives log2(x + 1), `counts` are
          normalised, and `ct` gives

          40 − Ct. By default they must look logged, or be Ct values with undetermined
          wells. Logs with

          a floor, such as log2(TPM + 0.001), become log2(TPM + 1), unless this is
          `as_is`.'
        title: Scale
      quantity:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which values to read where a file has several kinds: a column,
          an assay or a layer.'
        title: Quantity
      genes_in:
        anyOf:
        - enum:
          - rows
          - columns
          type: string
        - type: 'null'
        default: null
        description: Where the genes are, for a matrix in which matching the sample
          ids cannot tell.
        title: Genes In
      annotation:
        anyOf:
        - type: string
        - $ref: '#/$defs/AnnotationSettings'
        - type: 'null'
        default: null
        description: A table that gives a gene symbol for each probe, or for ids that
          are not human.
        title: Annotation
      simulated:
        default: false
        description: Label the results as coming from simulated data.
        title: Simulated
        type: boolean
      expression:
        anyOf:
        - type: string
        - $ref: '#/$defs/MatrixSettings'
        description: 'The matrix, with genes in rows or columns, or a long table.
          Or a folder or a pattern of

          samples'' or plates'' files.'
        title: Expression
      genes:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - $ref: '#/$defs/SharedGenes'
        - type: 'null'
        default: null
        description: 'The genes to keep: a list, a file with one name a line, or `{shared_with:
          MATRIX}`.'
        title: Genes
      name:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Names one of several cohorts in tables and files: letters, digits,
          `_`, `.` and `-`.'
        title: Name
      outcome:
        anyOf:
        - $ref: '#/$defs/EntryOutcomeSettings'
        - type: 'null'
        default: null
        description: The outcome, where this cohort records it differently. Without
          `column`, what differs.
      outcomes:
        anyOf:
        - additionalProperties:
            additionalProperties: true
            type: object
          type: object
        - items:
            additionalProperties: true
            type: object
          type: array
        default: {}
        description: The same for each of the study's `outcomes`, by its name.
        title: Outcomes
      unrelated_ids:
        default: false
        description: Say that ids which also occur in another cohort, such as S1,
          belong to other patients.
        title: Unrelated Ids
        type: boolean
    required:
    - expression
    title: DataSettings
    type: object
  DateSettings:
    additionalProperties: false
    properties:
      from:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: The column with the date on which follow-up starts.
        title: From
      to:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          minItems: 1
          type: array
        description: The column with the date of the event or last contact. Of a list,
          the first with a date.
        title: To
    required:
    - from
    - to
    title: DateSettings
    type: object
  DecisionSettings:
    additionalProperties: false
    properties:
      sensitivity:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: The share of new positive samples, or of events by the horizon,
          to call positive.
        title: Sensitivity
      specificity:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: The share of the other new samples to call negative.
        title: Specificity
      risk:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: The predicted probability from which a sample is called positive.
        title: Risk
    title: DecisionSettings
    type: object
  EntryOutcomeSettings:
    additionalProperties: false
    description: An outcome that takes the horizon and the transform of the study,
      unless it has its own.
    properties:
      type:
        default: binary
        description: The kind of outcome.
        enum:
        - binary
        - multiclass
        - continuous
        - survival
        title: Type
        type: string
      column:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: The column with the class, the value or the event status.
        title: Column
      positive:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'The value or values of the positive class or the event. Optional
          for 0/1 and true/false,

          unless a status is named like `censored`, and for a status such as Dead
          and Alive.'
        title: Positive
      negative:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'Those of the other class, or of censoring. Default: the one
          value that is left, and an error

          if there are several. Samples with neither are excluded.'
        title: Negative
      classes:
        default: []
        description: 'For multiclass: the classes, each a value or a list to merge.
          Default: every value.'
        items:
          anyOf:
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        title: Classes
        type: array
      missing:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: Values of `column` or `time` that stand for unknown, such as
          999.
        title: Missing
      transform:
        anyOf:
        - enum:
          - none
          - log
          - log1p
          type: string
        - type: 'null'
        default: null
        description: Predict a skewed measurement's natural log, or that of 1 + its
          value if it has zeros.
        title: Transform
      time:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          minItems: 1
          type: array
        - $ref: '#/$defs/DateSettings'
        - type: 'null'
        default: null
        description: 'The follow-up: a column, a list of which the first with a value
          counts, or two of dates.'
        title: Time
      unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        description: 'The unit of `time` and `horizon`. It labels the report, and
          converts between cohorts.

          Default: the one written in the cells, if any, and days between dates.'
        title: Unit
      horizon:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: 'When risk is stated, in the unit of `time`. For survival the
          default is the median time,

          to two digits. A binary outcome with `time` needs it.'
        title: Horizon
      censoring_weights:
        default: true
        description: 'For a binary outcome at a horizon: weight samples to make up
          for those censored earlier.'
        title: Censoring Weights
        type: boolean
    required:
    - column
    title: EntryOutcomeSettings
    type: object
  EvaluationSettings:
    additionalProperties: false
    properties:
      splits:
        default: 100
        description: How many times the cohort is split into training and test samples.
          0 only fits the models.
        maximum: 10000
        minimum: 0
        title: Splits
        type: integer
      test_size:
        default: 0.187
        description: The test samples of a split, as a share below 1 or a count. 0.187
          of 246 is 46.
        exclusiveMinimum: 0
        title: Test Size
        type: number
      stratify:
        default: true
        description: Keep the share of each class, or of events, the same on both
          sides of a split.
        title: Stratify
        type: boolean
      first:
        default: 17
        description: 'Also score a model of at most this many genes: each penalised
          path''s last, and a panel.'
        exclusiveMinimum: 0
        title: First
        type: integer
    title: EvaluationSettings
    type: object
  EvidenceSettings:
    additionalProperties: false
    properties:
      fdr:
        default: 0.1
        description: The expected share of the reported credible sets that hold no
          true gene, at most 0.5.
        exclusiveMinimum: 0
        maximum: 0.5
        title: Fdr
        type: number
    title: EvidenceSettings
    type: object
  FactorSettings:
    additionalProperties: false
    properties:
      number:
        anyOf:
        - const: ratio
          type: string
        - minimum: 0
          type: integer
        default: ratio
        description: 'How many factors to keep: `ratio` for the eigen-ratio estimate,
          or a number.'
        title: Number
      max:
        default: 15
        description: The most factors that the eigen-ratio may choose. It does not
          limit a stated `number`.
        exclusiveMinimum: 0
        title: Max
        type: integer
      robust:
        default: false
        description: Leave faulty arrays out of the factors, and of the fits and tests
          that use the factors.
        title: Robust
        type: boolean
    title: FactorSettings
    type: object
  FarmSelectSettings:
    additionalProperties: false
    properties:
      penalty:
        default: scad
        description: The penalty on the factor-adjusted genes.
        enum:
        - scad
        - lasso
        - mcp
        title: Penalty
        type: string
    title: FarmSelectSettings
    type: object
  FileSettings:
    additionalProperties: false
    properties:
      path:
        description: The file. Give the path alone unless one of the keys beside it
          is needed.
        title: Path
        type: string
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which of several to read: a sheet, a member of a zip, an R object,
          or a SOFT platform.'
        title: Sheet
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as `cp1251`. By default UTF-8, UTF-16
          and cp1252 are recognised.
        title: Encoding
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark, where numbers such as 1,234 leave it open.
        title: Decimal
      delimiter:
        anyOf:
        - enum:
          - tab
          - comma
          - semicolon
          - bar
          - space
          type: string
        - type: 'null'
        default: null
        description: What separates the cells of a text file. By default, what cuts
          its rows most evenly.
        title: Delimiter
      header:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: The number of the line, or of the sheet's row, that names the
          columns.
        title: Header
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of ids by which this table is matched.
        title: Id
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        description: The order of day, month and year, where dates such as 03/04/2019
          leave it open.
        title: Date Order
      unpack:
        default: true
        description: 'Split a GEO characteristic such as `age: 61; relapse: 0` into
          its facts.'
        title: Unpack
        type: boolean
    required:
    - path
    title: FileSettings
    type: object
  GroupSettings:
    additionalProperties: false
    properties:
      column:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: The column that names the patient.
        title: Column
      pattern:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: A regular expression whose match, or first bracketed part, is
          the group.
        title: Pattern
    required:
    - column
    title: GroupSettings
    type: object
  LongColumns:
    additionalProperties: false
    properties:
      sample:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column that names each row's sample.
        title: Sample
      gene:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column that names each row's gene, target or assay.
        title: Gene
      value:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of values, such as `Cq` or `NPX`.
        title: Value
    title: LongColumns
    type: object
  MapSettings:
    additionalProperties: false
    properties:
      prior:
        default: geometric
        description: The prior on the number of genes. `aic` and `bic` overfit when
          genes outnumber samples.
        enum:
        - geometric
        - binomial
        - aic
        - bic
        - ric
        title: Prior
        type: string
      search:
        default: stepwise
        description: '`stepwise` climbs to a locally best model; `ssvs` also samples
          models, which is slower.'
        enum:
        - stepwise
        - ssvs
        title: Search
        type: string
      q:
        anyOf:
        - const: em
          type: string
        - exclusiveMinimum: 0
          maximum: 0.5
          type: number
        default: 0.5
        description: 'Geometric prior: the odds of one more gene, at most 0.5, or
          `em` to estimate them.'
        title: Q
      xi:
        anyOf:
        - const: em
          type: string
        - exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        default: em
        description: 'Binomial prior: the probability that a gene is in the model,
          or `em` to estimate it.'
        title: Xi
      g:
        anyOf:
        - enum:
          - auto
          - empirical
          - hyper
          type: string
        - exclusiveMinimum: 0
          type: number
        default: auto
        description: 'The scale of the g-prior. `auto` is `empirical`, or the number
          of samples with SSVS or EM.

          `aic`, `bic` and `ric` do not use it.'
        title: G
      variance:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: 'Continuous outcomes: the variance of the noise, where it is
          known.'
        title: Variance
      steps:
        default: 2000
        description: 'SSVS: each chain''s steps in a round. Up to four rounds are
          run, until the chains agree.'
        maximum: 10000000
        minimum: 100
        title: Steps
        type: integer
    title: MapSettings
    type: object
  MatrixSettings:
    additionalProperties: false
    properties:
      path:
        description: The file. Give the path alone unless one of the keys beside it
          is needed.
        title: Path
        type: string
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which of several to read: a sheet, a member of a zip, an R object,
          or a SOFT platform.'
        title: Sheet
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as `cp1251`. By default UTF-8, UTF-16
          and cp1252 are recognised.
        title: Encoding
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark, where numbers such as 1,234 leave it open.
        title: Decimal
      delimiter:
        anyOf:
        - enum:
          - tab
          - comma
          - semicolon
          - bar
          - space
          type: string
        - type: 'null'
        default: null
        description: What separates the cells of a text file. By default, what cuts
          its rows most evenly.
        title: Delimiter
      header:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: The number of the line, or of the sheet's row, that names the
          columns.
        title: Header
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of ids by which this table is matched.
        title: Id
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        description: The order of day, month and year, where dates such as 03/04/2019
          leave it open.
        title: Date Order
      unpack:
        default: true
        description: 'Split a GEO characteristic such as `age: 61; relapse: 0` into
          its facts.'
        title: Unpack
        type: boolean
      long:
        anyOf:
        - $ref: '#/$defs/LongColumns'
        - type: 'null'
        default: null
        description: 'The columns of a table with a row for each well or measurement,
          where its headers do not

          tell.'
      first_gene:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: In a table that holds clinical columns too, the first gene. Those
          before it are no genes.
        title: First Gene
      last_gene:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The last gene of such a table. Those after it are no genes.
        title: Last Gene
    required:
    - path
    title: MatrixSettings
    type: object
  OutcomeEntry:
    additionalProperties: false
    properties:
      type:
        default: binary
        description: The kind of outcome.
        enum:
        - binary
        - multiclass
        - continuous
        - survival
        title: Type
        type: string
      column:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        default: ''
        description: The column, as in `outcome`, whose other keys an entry takes
          too.
        title: Column
      positive:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'The value or values of the positive class or the event. Optional
          for 0/1 and true/false,

          unless a status is named like `censored`, and for a status such as Dead
          and Alive.'
        title: Positive
      negative:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'Those of the other class, or of censoring. Default: the one
          value that is left, and an error

          if there are several. Samples with neither are excluded.'
        title: Negative
      classes:
        default: []
        description: 'For multiclass: the classes, each a value or a list to merge.
          Default: every value.'
        items:
          anyOf:
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        title: Classes
        type: array
      missing:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: Values of `column` or `time` that stand for unknown, such as
          999.
        title: Missing
      transform:
        anyOf:
        - enum:
          - none
          - log
          - log1p
          type: string
        - type: 'null'
        default: null
        description: Predict a skewed measurement's natural log, or that of 1 + its
          value if it has zeros.
        title: Transform
      time:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          minItems: 1
          type: array
        - $ref: '#/$defs/DateSettings'
        - type: 'null'
        default: null
        description: 'The follow-up: a column, a list of which the first with a value
          counts, or two of dates.'
        title: Time
      unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        description: 'The unit of `time` and `horizon`. It labels the report, and
          converts between cohorts.

          Default: the one written in the cells, if any, and days between dates.'
        title: Unit
      horizon:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: 'When risk is stated, in the unit of `time`. For survival the
          default is the median time,

          to two digits. A binary outcome with `time` needs it.'
        title: Horizon
      censoring_weights:
        default: true
        description: 'For a binary outcome at a horizon: weight samples to make up
          for those censored earlier.'
        title: Censoring Weights
        type: boolean
      name:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        default: ''
        description: 'Names the outcome in tables and folders. Default: its column.'
        title: Name
      columns:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: A regular expression. Each column that contains a match is an
          outcome, named after it.
        title: Columns
      subset:
        additionalProperties:
          anyOf:
          - $ref: '#/$defs/PatternSettings'
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        default: {}
        description: Of the samples that each cohort's `subset` keeps, keep only these.
        title: Subset
        type: object
      covariates:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
            - $ref: '#/$defs/CovariateSettings'
          type: array
        - type: 'null'
        default: null
        description: This outcome's covariates, in place of the study's.
        title: Covariates
    title: OutcomeEntry
    type: object
  OutcomeSettings:
    additionalProperties: false
    properties:
      type:
        default: binary
        description: The kind of outcome.
        enum:
        - binary
        - multiclass
        - continuous
        - survival
        title: Type
        type: string
      column:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: The column with the class, the value or the event status.
        title: Column
      positive:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'The value or values of the positive class or the event. Optional
          for 0/1 and true/false,

          unless a status is named like `censored`, and for a status such as Dead
          and Alive.'
        title: Positive
      negative:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: 'Those of the other class, or of censoring. Default: the one
          value that is left, and an error

          if there are several. Samples with neither are excluded.'
        title: Negative
      classes:
        default: []
        description: 'For multiclass: the classes, each a value or a list to merge.
          Default: every value.'
        items:
          anyOf:
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        title: Classes
        type: array
      missing:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: []
        description: Values of `column` or `time` that stand for unknown, such as
          999.
        title: Missing
      transform:
        anyOf:
        - enum:
          - none
          - log
          - log1p
          type: string
        - type: 'null'
        default: null
        description: Predict a skewed measurement's natural log, or that of 1 + its
          value if it has zeros.
        title: Transform
      time:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          minItems: 1
          type: array
        - $ref: '#/$defs/DateSettings'
        - type: 'null'
        default: null
        description: 'The follow-up: a column, a list of which the first with a value
          counts, or two of dates.'
        title: Time
      unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        description: 'The unit of `time` and `horizon`. It labels the report, and
          converts between cohorts.

          Default: the one written in the cells, if any, and days between dates.'
        title: Unit
      horizon:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: 'When risk is stated, in the unit of `time`. For survival the
          default is the median time,

          to two digits. A binary outcome with `time` needs it.'
        title: Horizon
      censoring_weights:
        default: true
        description: 'For a binary outcome at a horizon: weight samples to make up
          for those censored earlier.'
        title: Censoring Weights
        type: boolean
    required:
    - column
    title: OutcomeSettings
    type: object
  PanelSettings:
    additionalProperties: false
    properties:
      size:
        default: 17
        description: The most genes that the panel may measure, and the size of the
          random sets of genes.
        maximum: 500
        minimum: 1
        title: Size
        type: integer
      sum_to_zero:
        default: true
        description: 'Make the weights sum to zero, so that the score ignores depth
          and input amount. Where the

          genes cannot balance each other they do not, with a note.'
        title: Sum To Zero
        type: boolean
      include:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: null
        description: 'Genes that the panel must have: a list, or a file with one a
          line. `size` counts them.'
        title: Include
      exclude:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: null
        description: Genes that it must not have, given in the same way.
        title: Exclude
      candidates:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: null
        description: 'The genes that it may choose from, given in the same way. Default:
          all. It may add one other

          gene, with a note, if the weights cannot otherwise sum to zero.'
        title: Candidates
    title: PanelSettings
    type: object
  PatternSettings:
    additionalProperties: false
    properties:
      pattern:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: A regular expression that the value must contain.
        title: Pattern
    required:
    - pattern
    title: PatternSettings
    type: object
  SharedGenes:
    additionalProperties: false
    properties:
      shared_with:
        anyOf:
        - type: string
        - $ref: '#/$defs/SharedMatrix'
        - items:
            anyOf:
            - type: string
            - $ref: '#/$defs/SharedMatrix'
          type: array
        default: []
        description: Keep the genes that all these matrices have too. Their values
          are not used.
        title: Shared With
      among:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - type: number
            - type: boolean
          type: array
        - type: 'null'
        default: null
        description: 'Of those, keep only these: a list, or a file with one name a
          line.'
        title: Among
    title: SharedGenes
    type: object
  SharedMatrix:
    additionalProperties: false
    properties:
      path:
        description: The file. Give the path alone unless one of the keys beside it
          is needed.
        title: Path
        type: string
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which of several to read: a sheet, a member of a zip, an R object,
          or a SOFT platform.'
        title: Sheet
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as `cp1251`. By default UTF-8, UTF-16
          and cp1252 are recognised.
        title: Encoding
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark, where numbers such as 1,234 leave it open.
        title: Decimal
      delimiter:
        anyOf:
        - enum:
          - tab
          - comma
          - semicolon
          - bar
          - space
          type: string
        - type: 'null'
        default: null
        description: What separates the cells of a text file. By default, what cuts
          its rows most evenly.
        title: Delimiter
      header:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: The number of the line, or of the sheet's row, that names the
          columns.
        title: Header
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The column of ids by which this table is matched.
        title: Id
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        description: The order of day, month and year, where dates such as 03/04/2019
          leave it open.
        title: Date Order
      unpack:
        default: true
        description: 'Split a GEO characteristic such as `age: 61; relapse: 0` into
          its facts.'
        title: Unpack
        type: boolean
      quantity:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: As for `data`.
        title: Quantity
      genes_in:
        anyOf:
        - enum:
          - rows
          - columns
          type: string
        - type: 'null'
        default: null
        description: Where the genes are, if the ids on both sides match.
        title: Genes In
      annotation:
        anyOf:
        - type: string
        - $ref: '#/$defs/AnnotationSettings'
        - type: 'null'
        default: null
        description: A table that gives a gene symbol for each of its probes.
        title: Annotation
    required:
    - path
    title: SharedMatrix
    type: object
  TuningSettings:
    additionalProperties: false
    properties:
      folds:
        default: 10
        description: Cross-validation folds that choose the penalty; fewer where events
          or groups are few.
        maximum: 100
        minimum: 2
        title: Folds
        type: integer
    title: TuningSettings
    type: object
  ValidationSettings:
    additionalProperties: false
    properties:
      samples:
        anyOf:
        - type: string
        - $ref: '#/$defs/FileSettings'
        - items:
            anyOf:
            - type: string
            - $ref: '#/$defs/FileSettings'
          type: array
        - type: 'null'
        default: []
        description: 'The sample table or tables. By default those of a single training
          cohort, unless the entry

          has its own `expression` whose samples they do not list, or sets `unrelated_ids`
          with it.'
        title: Samples
      id:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: The id column of each sample table that has it, where matching
          cannot tell.
        title: Id
      subset:
        additionalProperties:
          anyOf:
          - $ref: '#/$defs/PatternSettings'
          - type: string
          - type: number
          - type: boolean
          - items:
              anyOf:
              - type: string
              - type: number
              - type: boolean
            type: array
          - type: 'null'
        default: {}
        description: 'Keep samples by column: a value, a list of values, or `{pattern:
          REGEX}`.'
        title: Subset
        type: object
      scale:
        anyOf:
        - enum:
          - log
          - linear
          - counts
          - ct
          - as_is
          type: string
        - type: 'null'
        default: null
        description: What the values are. By default as in training.
        title: Scale
      quantity:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        - type: 'null'
        default: null
        description: 'Which values to read where a file has several kinds: a column,
          an assay or a layer.'
        title: Quantity
      genes_in:
        anyOf:
        - enum:
          - rows
          - columns
          type: string
        - type: 'null'
        default: null
        description: Where the genes are, for a matrix in which matching the sample
          ids cannot tell.
        title: Genes In
      annotation:
        anyOf:
        - type: string
        - $ref: '#/$defs/AnnotationSettings'
        - type: 'null'
        default: null
        description: A table that gives a gene symbol for each probe, or for ids that
          are not human.
        title: Annotation
      simulated:
        default: false
        description: Label its results as coming from simulated data. They always
          are if training's are.
        title: Simulated
        type: boolean
      name:
        anyOf:
        - type: string
        - type: number
        - type: boolean
        description: 'Names the cohort in tables and files: letters, digits, `_`,
          `.` and `-`.'
        title: Name
      expression:
        anyOf:
        - type: string
        - $ref: '#/$defs/MatrixSettings'
        - type: 'null'
        default: null
        description: The matrix. By default that of a single training cohort, without
          its subset.
        title: Expression
      outcome:
        anyOf:
        - $ref: '#/$defs/EntryOutcomeSettings'
        - type: 'null'
        default: null
        description: The outcome, where this cohort records it differently. Without
          `column`, what differs.
      outcomes:
        anyOf:
        - additionalProperties:
            additionalProperties: true
            type: object
          type: object
        - items:
            additionalProperties: true
            type: object
          type: array
        default: {}
        description: The same for each of the study's `outcomes`, by its name.
        title: Outcomes
      unrelated_ids:
        default: false
        description: 'Say that ids which also occur in training, such as S1, belong
          to other patients. It counts

          only with an `expression` of its own.'
        title: Unrelated Ids
        type: boolean
      standardize:
        default: training
        description: '`cohort` rescales each gene to its training mean and SD, for
          another platform.'
        enum:
        - training
        - cohort
        title: Standardize
        type: string
    required:
    - name
    title: ValidationSettings
    type: object
additionalProperties: false
description: Everything in `config/config.yaml`.
properties:
  data:
    anyOf:
    - $ref: '#/$defs/DataSettings'
    - items:
        $ref: '#/$defs/DataSettings'
      minItems: 1
      type: array
    description: The files, and which of their samples and genes to use. A list trains
      on several cohorts.
    title: Data
  outcome:
    $ref: '#/$defs/OutcomeSettings'
    description: What to predict. It is the default of every cohort.
  outcomes:
    default: []
    description: Several outcomes, in place of `outcome`. Findings are corrected for
      their number.
    items:
      $ref: '#/$defs/OutcomeEntry'
    title: Outcomes
    type: array
  covariates:
    default: []
    description: Clinical columns that each method's model includes without a penalty.
    items:
      anyOf:
      - type: string
      - type: number
      - type: boolean
      - $ref: '#/$defs/CovariateSettings'
    title: Covariates
    type: array
  group:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - $ref: '#/$defs/GroupSettings'
    - type: 'null'
    default: null
    description: 'A column whose samples stay on one side of every split and fold.
      A column that names the

      patient is found without it.'
    title: Group
  batch:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - items:
        anyOf:
        - type: string
        - type: number
        - type: boolean
      type: array
    - type: 'null'
    default: null
    description: 'The column or columns within whose values samples are compared,
      or `none`. By default any

      that is called batch, plate, study, dataset, platform or centre.'
    title: Batch
  technical:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - items:
        anyOf:
        - type: string
        - type: number
        - type: boolean
      type: array
    - type: 'null'
    default: null
    description: 'Columns that a finding must survive, though no model uses them,
      or `none`. By default any

      that is named for the lab''s work and follows the outcome.'
    title: Technical
  not_replicates:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - items:
        anyOf:
        - type: string
        - type: number
        - type: boolean
      type: array
    default: []
    description: Samples that are never joined to another by their likeness, or `all`.
    title: Not Replicates
  keep_samples:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - items:
        anyOf:
        - type: string
        - type: number
        - type: boolean
      type: array
    default: []
    description: Samples that are never set aside as failed or as outliers, or `all`.
    title: Keep Samples
  validation:
    default: []
    description: Further cohorts, on which the frozen models are tested.
    items:
      $ref: '#/$defs/ValidationSettings'
    title: Validation
    type: array
  factors:
    $ref: '#/$defs/FactorSettings'
    default:
      number: ratio
      max: 15
      robust: false
    description: 'The latent factors that FarmSelect, MAP, the row `factors_only`
      and the tests of single genes

      keep in the model.'
  methods:
    default:
    - farmselect
    - map
    - panel
    - lasso
    - scad
    - elastic_net
    description: 'The methods to compare, or none if `compare` has an entry. The reference
      rows are always

      added.'
    items:
      enum:
      - farmselect
      - map
      - lasso
      - scad
      - mcp
      - elastic_net
      - blend
      - panel
      type: string
    title: Methods
    type: array
  primary:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - type: 'null'
    default: null
    description: 'The one method, entry of `compare` or set that decides the finding.
      Default: `panel` if it is

      run, else the first method, else the first entry.'
    title: Primary
  farmselect:
    $ref: '#/$defs/FarmSelectSettings'
    default:
      penalty: scad
    description: Penalised selection among factor-adjusted genes.
  map:
    $ref: '#/$defs/MapSettings'
    default:
      prior: geometric
      search: stepwise
      q: 0.5
      xi: em
      g: auto
      variance: null
      steps: 2000
    description: Selection of the model with the highest posterior probability.
  panel:
    $ref: '#/$defs/PanelSettings'
    default:
      size: 17
      sum_to_zero: true
      include: null
      exclude: null
      candidates: null
    description: A small assay that needs no other gene.
  decision:
    anyOf:
    - $ref: '#/$defs/DecisionSettings'
    - type: 'null'
    default: null
    description: Give each model a cut-off, so that it calls samples positive or negative.
      Set one key.
  gene_sets:
    anyOf:
    - type: string
    - $ref: '#/$defs/FileSettings'
    - type: 'null'
    default: null
    description: A GMT file. The report says which of its sets each factor and the
      score follow.
    title: Gene Sets
  evidence:
    $ref: '#/$defs/EvidenceSettings'
    default:
      fdr: 0.1
    description: Which genes act on the outcome, whatever the methods select.
  compare:
    default: []
    description: 'Further rows to be compared with: published signatures, gene lists
      and estimators.'
    items:
      $ref: '#/$defs/CompareEntry'
    title: Compare
    type: array
  subgroups:
    anyOf:
    - type: string
    - type: number
    - type: boolean
    - items:
        anyOf:
        - type: string
        - type: number
        - type: boolean
      type: array
    default: []
    description: 'Columns in each of whose levels the performance is given, with a
      test of whether it

      differs.'
    title: Subgroups
  tuning:
    $ref: '#/$defs/TuningSettings'
    default:
      folds: 10
    description: Cross-validation inside each training set.
  evaluation:
    $ref: '#/$defs/EvaluationSettings'
    default:
      splits: 100
      test_size: 0.187
      stratify: true
      first: 17
    description: The repeated prediction splits.
  seed:
    default: 1
    description: Fixes every split, fold, sampler and random set of genes.
    minimum: 0
    title: Seed
    type: integer
required:
- data
title: Config
type: object
