//! L2-regularized logistic regression with scikit-learn's default objective (`C = 1`):
//! `sum_i log(1 + exp(-y_i (w . x_i + b))) + |w|^2 / 2`.
//!
//! The solver is L-BFGS, preconditioned by the covariance of the features. It converges in about
//! twenty iterations however they are scaled or correlated.

use std::collections::VecDeque;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, Mat, MatRef, Side};
use fearless_simd::{Level, dispatch};
use hopvec_core::{Error, Matrix, Progress, Result, memory::check_available};
use rayon::prelude::*;

use crate::{dense::dot, elementwise::add_scaled};

const MAX_ITERATIONS: usize = 300;
const HISTORY_SIZE: usize = 10;
/// The solver stops when the predicted decrease is at most this fraction of the loss.
const TOLERANCE: f64 = 1e-6;
const MAX_LINE_SEARCH_STEPS: i32 = 20;
/// The fraction of the predicted decrease that a step must achieve.
const ARMIJO_FACTOR: f64 = 1e-4;
/// A typical value of `p (1 - p)` near the optimum.
const TYPICAL_VARIANCE: f64 = 0.05;
/// Fixed, so that sums do not depend on the number of workers.
const ROWS_PER_CHUNK: usize = 8192;

#[derive(Debug, Clone)]
pub struct LogisticRegression {
    coefficients: Vec<f32>,
    intercept: f64,
}

impl LogisticRegression {
    /// `parameters` are the coefficients, followed by the intercept.
    fn from_parameters(parameters: &Col<f64>) -> Self {
        let feature_count = parameters.nrows() - 1;
        let coefficients = (0..feature_count).map(|index| parameters[index] as f32).collect();
        Self { coefficients, intercept: parameters[feature_count] }
    }

    pub fn coefficients(&self) -> &[f32] {
        &self.coefficients
    }

    /// The log-odds of the positive class.
    #[inline]
    pub fn decision_function(&self, x: &[f32]) -> f64 {
        f64::from(dot(&self.coefficients, x)) + self.intercept
    }
}

/// The logistic function, which maps log-odds to a probability.
#[inline]
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// A feature matrix and its preconditioner, which the fits to any number of targets share.
pub struct LogisticSolver {
    /// Centered, which changes only the intercept.
    x: Matrix,
    mean: Vec<f32>,
    preconditioner: Llt<f64>,
}

/// Parameters, with the loss and its gradient there.
struct Iterate {
    parameters: Col<f64>,
    loss: f64,
    gradient: Col<f64>,
}

/// The change `s` of the parameters and the change `y` of the gradient in recent steps, newest first.
type History = VecDeque<(Col<f64>, Col<f64>)>;

impl LogisticSolver {
    pub fn new(x: Matrix) -> Result<Self> {
        check_available(32 * (x.column_count() as u64).pow(2), "use vectors of fewer dimensions")?;
        let (x, mean) = x.center_columns();
        let preconditioner = estimate_hessian(&x).llt(Side::Lower).map_err(|_| {
            Error::data("the vectors' values overflow in logistic regression; scale them down")
        })?;
        Ok(Self { x, mean, preconditioner })
    }

    /// If `y` has only one class, the intercept is infinite.
    pub fn fit(&self, y: &[bool], progress: &Progress) -> Result<LogisticRegression> {
        let feature_count = self.x.column_count();
        let positive_count = y.iter().filter(|&&is_positive| is_positive).count();
        let mut initial = Col::zeros(feature_count + 1);
        initial[feature_count] = (positive_count as f64 / (y.len() - positive_count) as f64).ln();
        if !initial[feature_count].is_finite() {
            return Ok(LogisticRegression::from_parameters(&initial));
        }
        let mut current = self.evaluate_objective(initial, y);
        let mut history = History::new();
        for _ in 0..MAX_ITERATIONS {
            progress.check()?;
            let direction = self.compute_direction(&current.gradient, &history);
            let Some(next) = self.search_line(&current, &direction, y) else { break };
            let step = &next.parameters - &current.parameters;
            let gradient_change = &next.gradient - &current.gradient;
            if dot_f64(&step, &gradient_change) > 0.0 {
                history.push_front((step, gradient_change));
                history.truncate(HISTORY_SIZE);
            }
            current = next;
        }
        let mut model = LogisticRegression::from_parameters(&current.parameters);
        model.intercept -= f64::from(dot(&model.coefficients, &self.mean));
        Ok(model)
    }

    /// The approximate inverse Hessian times `gradient`, by the two-loop recursion (Nocedal 1980).
    fn compute_direction(&self, gradient: &Col<f64>, history: &History) -> Col<f64> {
        let mut direction = gradient.clone();
        let mut alphas = Vec::new();
        for (s, y) in history {
            let alpha = dot_f64(s, &direction) / dot_f64(s, y);
            direction -= y * alpha;
            alphas.push(alpha);
        }
        direction = self.preconditioner.solve(&direction);
        if let Some((s, y)) = history.front() {
            direction *= dot_f64(s, y) / dot_f64(y, &self.preconditioner.solve(y));
        }
        for ((s, y), alpha) in history.iter().zip(alphas).rev() {
            let beta = dot_f64(y, &direction) / dot_f64(s, y);
            direction += s * (alpha - beta);
        }
        direction
    }

    /// Backtracking line search along `-direction`. `None` at convergence, or if no step size works.
    fn search_line(&self, start: &Iterate, direction: &Col<f64>, y: &[bool]) -> Option<Iterate> {
        let predicted_decrease = dot_f64(&start.gradient, direction);
        if predicted_decrease <= TOLERANCE * start.loss {
            return None;
        }
        (0..MAX_LINE_SEARCH_STEPS).find_map(|attempt| {
            let step_size = 0.5_f64.powi(attempt);
            let next = self.evaluate_objective(&start.parameters - direction * step_size, y);
            (next.loss <= start.loss - ARMIJO_FACTOR * step_size * predicted_decrease)
                .then_some(next)
        })
    }

    fn evaluate_objective(&self, parameters: Col<f64>, y: &[bool]) -> Iterate {
        let model = LogisticRegression::from_parameters(&parameters);
        let feature_count = self.x.column_count();
        let chunks = self.x.values().par_chunks(ROWS_PER_CHUNK * feature_count);
        let partial_sums: Vec<_> = chunks
            .zip(y.par_chunks(ROWS_PER_CHUNK))
            .map(|(x, y)| dispatch!(Level::new(), _ => compute_log_loss(&model, x, y)))
            .collect();
        // The L2 penalty excludes the intercept.
        let mut gradient = parameters.clone();
        gradient[feature_count] = 0.0;
        let mut loss = dot_f64(&gradient, &gradient) / 2.0;
        for (chunk_loss, chunk_gradient) in partial_sums {
            loss += chunk_loss;
            gradient.iter_mut().zip(chunk_gradient).for_each(|(sum, term)| *sum += f64::from(term));
        }
        Iterate { parameters, loss, gradient }
    }
}

/// The Hessian near the optimum, from a subsample of the centered `x`. The intercept is last.
fn estimate_hessian(x: &Matrix) -> Mat<f64> {
    let (row_count, feature_count) = (x.row_count(), x.column_count());
    let indices = (0..row_count as u32).step_by(row_count / (64 * feature_count) + 1);
    let sample = x.select_rows(&Vec::from_iter(indices));
    let view = MatRef::from_row_major_slice(sample.values(), sample.row_count(), feature_count);
    let gram = view.transpose() * view;
    let scale = TYPICAL_VARIANCE * row_count as f64 / sample.row_count() as f64;
    Mat::from_fn(feature_count + 1, feature_count + 1, |i, j| {
        match (i.max(j) == feature_count, i == j) {
            (true, is_diagonal) => TYPICAL_VARIANCE * row_count as f64 * f64::from(is_diagonal),
            // The factor 1.001 keeps the matrix positive definite despite rounding errors.
            (false, true) => scale * 1.001 * f64::from(gram[(i, j)]) + 1.0,
            (false, false) => scale * f64::from(gram[(i, j)]),
        }
    })
}

/// The summed log loss of the rows in `x`, and its gradient.
#[inline(always)]
fn compute_log_loss(model: &LogisticRegression, x: &[f32], y: &[bool]) -> (f64, Vec<f32>) {
    // The dot products in a batch are pipelined, and its losses share one logarithm.
    const BATCH_SIZE: usize = 32;
    let feature_count = model.coefficients.len();
    let (mut loss, mut gradient) = (0.0, vec![0.0; feature_count + 1]);
    for (rows, y) in x.chunks(BATCH_SIZE * feature_count).zip(y.chunks(BATCH_SIZE)) {
        let [mut logits, mut residuals] = [[0.0; BATCH_SIZE]; 2];
        let mut product = 1.0;
        for (logit, row) in logits.iter_mut().zip(rows.chunks_exact(feature_count)) {
            *logit = dot(&model.coefficients, row) + model.intercept as f32;
        }
        for ((residual, logit), &is_positive) in residuals.iter_mut().zip(logits).zip(y) {
            let sign = if is_positive { -1.0 } else { 1.0 };
            let negative_margin = sign * logit;
            let exp = (-logit.abs()).exp();
            loss += f64::from(negative_margin.max(0.0));
            product *= 1.0 + f64::from(exp);
            *residual = sign * if negative_margin > 0.0 { 1.0 } else { exp } / (1.0 + exp);
        }
        loss += product.ln();
        for (&residual, row) in residuals.iter().zip(rows.chunks_exact(feature_count)) {
            add_scaled(&mut gradient, residual, row);
            gradient[feature_count] += residual;
        }
    }
    (loss, gradient)
}

fn dot_f64(a: &Col<f64>, b: &Col<f64>) -> f64 {
    a.transpose() * b
}
