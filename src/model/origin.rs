//! What was read and how. Reports word it.

/// How the numbers of a training set were given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    #[default]
    Fractions,
    Decimals,
    Binary,
}

/// What a training set keeps of its file, besides the values.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub notation: Notation,
    pub labels: Vec<String>,
    pub split: Option<Split>,
    pub notes: Vec<DataNote>,
    pub doubt: Option<Doubt>,
}

/// Why a target that the user did not choose may be the wrong one, or wrongly coded. Whether that
/// matters depends on the model and on the job.
#[derive(Clone, Debug)]
pub enum Doubt {
    /// Whole numbers were taken for classes, and there are so many.
    MostlyUnique { column: TargetName, classes: usize },
    /// No value lies in [0, 1].
    OutOfReach(TargetName),
}

/// A target column, as a message calls it and as a setting chooses it.
#[derive(Clone, Debug)]
pub struct TargetName {
    pub shown: String,
    pub handle: String,
}

/// The numbers of samples in the parts of a set, which follow each other in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// Those to train on.
    pub training: usize,
    /// Those to choose the weights by.
    pub validation: usize,
    /// Those to score the result on.
    pub test: usize,
}

/// A part of a table that is not plain data. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableNote {
    /// A title was skipped.
    Title {
        /// Its line.
        line: usize,
        /// Its cells, with spaces between them.
        text: String,
    },
    /// This line holds counts and class names, as in scikit-learn's files.
    CountsLine(usize),
    /// This column is empty and was left out.
    EmptyColumn(usize),
    /// The first column is an unnamed row index and was left out.
    RowIndex,
    /// Comments were skipped.
    Comments {
        /// How many.
        count: usize,
        /// The line of the first.
        first_line: usize,
    },
    /// Commas in numbers are decimal marks.
    DecimalCommas,
}

/// How classes become outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coding {
    /// One output, which is 1 for this class.
    AgainstRest(String),
    /// One output for two classes.
    Binary {
        /// The class that is 0.
        zero: String,
        /// The class that is 1.
        one: String,
    },
    /// One output for each of these classes.
    OneHot(Vec<String>),
}

/// A choice that was made in reading a training set, or a doubt about its file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataNote {
    /// A target column holds class labels.
    ClassTarget {
        /// Its name.
        column: String,
        /// Its outputs.
        coding: Coding,
        /// Whether whole numbers were taken for labels without being asked.
        could_be_numeric: bool,
    },
    /// A target column is used as it is.
    NumericTarget {
        /// Its name.
        column: String,
        /// Whether some values lie outside [0, 1], unless the set is prepared for unbounded outputs.
        leaves_unit_interval: bool,
    },
    /// So many last columns are the targets, as a PROBEN1 heading says.
    ProbenTargets(usize),
    /// Labels that differ only in case, spaces or a final period are one class.
    MergedLabels {
        /// The name of the first such class.
        label: String,
        /// Another spelling of it.
        variant: String,
    },
    /// Only one sample has each of these labels.
    LoneLabels(Vec<String>),
    /// The names of the features.
    Features(Vec<String>),
    /// These columns were left out as asked.
    Dropped(Vec<String>),
    /// This feature is named as row numbers are.
    PossibleIndex(String),
    /// This column is named like an id and repeats no value, so it was left out.
    Id {
        /// Its name.
        column: String,
        /// Its name or number, as a setting takes it.
        handle: String,
    },
    /// The words True and False in these features are 1 and 0.
    Booleans(Vec<String>),
    /// These columns became one feature for each of their values.
    OneHot(Vec<String>),
    /// The file declares these features as categories, and their numerals are used as numbers.
    NumberedCategories(Vec<String>),
    /// Rows with a missing cell were left out.
    Incomplete {
        /// How many.
        dropped: usize,
        /// The rows of the file.
        rows: usize,
    },
    /// A part of the table is not plain data.
    Table(TableNote),
}
