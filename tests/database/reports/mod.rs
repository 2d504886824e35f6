//! Reports, period closes and reconciliation.

mod accruals;
mod anomalies;
mod documents;
mod growth;
mod periods;
mod queries;
mod reconcile;
mod restatements;
mod support;
