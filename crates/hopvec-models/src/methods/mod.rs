//! The methods, each an `Estimator` in a file of its own, and their registry.

mod auto;
mod autoencoder;
mod classifier;
mod deepwalk;
mod gae;
mod gcn;
pub(crate) mod line;
mod mhrwae;
mod neat_vga;
mod node2vec;
mod propagate;
mod registry;
mod sdne;

registry::register_methods! {
    /// The recommended method, with nothing to tune
    "auto" => Auto(auto::AutoOptions, auto),
    /// Random vectors, repeatedly averaged over neighbors and whitened
    "propagate" => Propagate(propagate::PropagateOptions, propagate),
    /// Skip-gram on random walks that follow edges by weight
    "deepwalk" => DeepWalk(deepwalk::DeepWalkOptions, deepwalk),
    /// Skip-gram on random walks that are biased by p and q
    "node2vec" => Node2Vec(node2vec::Node2VecOptions, node2vec),
    /// Skip-gram on single edges, for first- and second-order proximity
    "line" => Line(line::LineOptions, line),
    /// A deep autoencoder of the rows of the adjacency matrix
    "sdne" => Sdne(sdne::SdneOptions, sdne),
    /// Graph convolutions over the features, trained to reconstruct the edges
    "gae" => Gae(gae::GaeOptions, gae),
    /// The variational form of gae
    "vgae" => Vgae(gae::VgaeOptions, vgae),
    /// Vectors that predict the features of the nodes on Metropolis-Hastings walks
    "mhrwae" => Mhrwae(mhrwae::MhrwaeOptions, mhrwae),
    /// A variational autoencoder of both the edges and the vectors of mhrwae
    "neat-vga" => NeatVga(neat_vga::NeatVgaOptions, neat_vga),
    /// A graph convolutional network that labels every node
    "gcn" => Gcn(gcn::GcnOptions),
    /// An ensemble that labels every node from the graph, the features and the known labels
    "classify" => Classifier(classifier::ClassifierOptions),
}

pub use classifier::score_feature_baseline;
pub use gae::AutoencoderOptions;
pub use gcn::{GcnResult, gcn};
pub use line::{Importance, Order};
pub use mhrwae::AttributeWalkOptions;
pub use neat_vga::Heads;
