//! Tests through the real binary.

mod disk;
mod embed;
mod evaluate;
mod faults;
mod gcn;
mod manual;
mod models;
mod options;
mod process;
mod recommend;
mod sandbox;
mod structure;
