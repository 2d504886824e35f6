//! Upgrades from every earlier release: in place, from a dump, and from an exported operators' log.

mod fixture_0_2;
mod release_0_1;
mod release_0_2;
mod schema;
mod support;
