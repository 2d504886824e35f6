//! The project as a whole: the manual, the public surface, roles and upgrades.

mod manual;
mod roles;
mod streams;
mod surface;
mod upgrade;
