//! Rules for the source files that no compiler checks. `make lint` runs them.

mod imports;
mod layers;
mod lines;
mod sources;
