use hopvec_core::{Error, Result, options};

options! {
    /// Options for converting an edge list to a graph.
    pub struct EdgeOptions {
        /// Treat each edge as directed from source to target
        directed: bool,
        /// Ignore direction, even if the input declares it
        undirected: bool,
        /// Ignore the weights
        unweighted: bool,
        /// Weight each edge by its number of occurrences
        count_repeats: bool,
        /// The weights are lengths: keep the smallest of a repeated edge, and edges of weight 0
        min_repeats: bool,
        /// Drop input edges with a weight below this
        #[arg(value_name = "WEIGHT", allow_negative_numbers = true)]
        min_weight: Option<f64>,
    }
    validate(Self::validate)
}

impl EdgeOptions {
    fn validate(&self) -> Result<()> {
        if self.directed && self.undirected {
            return Err(Error::option(
                "directed",
                "conflicts with `undirected`; pass only one of them",
            ));
        }
        if self.min_repeats && self.count_repeats {
            return Err(Error::option(
                "min_repeats",
                "conflicts with `count_repeats`; pass only one of them",
            ));
        }
        match self.min_weight {
            Some(weight) if !weight.is_finite() => {
                Err(Error::option("min_weight", format!("must be finite, not {weight}")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if `weight` is negative or not finite, unless these options ignore or drop it.
    #[inline]
    pub fn check_weight(&self, weight: f64) -> Result<()> {
        if (0.0..f64::INFINITY).contains(&weight)
            || self.unweighted
            || self.is_below_min_weight(weight)
        {
            return Ok(());
        }
        Err(Error::data(format!(
            "the weight {weight} is negative or not finite; correct it, or ignore the weights with `unweighted`"
        )))
    }

    #[inline]
    pub(crate) fn is_below_min_weight(&self, weight: f64) -> bool {
        self.min_weight.is_some_and(|min_weight| weight < min_weight)
    }

    /// Whether weights need to be read at all.
    pub fn uses_weights(&self) -> bool {
        !self.unweighted || self.min_weight.is_some()
    }
}

/// The direction that the input declares.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    /// Undeclared: undirected, unless `directed` is set.
    #[default]
    Unspecified,
    Directed,
    /// Each edge becomes two arcs, even if the graph is read as directed.
    Undirected,
    /// A matrix: undirected if it is symmetric.
    Matrix,
}

impl Direction {
    pub fn from_is_directed(is_directed: bool) -> Self {
        if is_directed { Self::Directed } else { Self::Undirected }
    }
}
