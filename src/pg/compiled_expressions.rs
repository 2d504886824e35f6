//! A table's CHECK constraints and an index's predicate, compiled once, as the type cache does for a domain's.
//!
//! The executor would parse, plan and compile them for each statement, which slows the benchmark's part `single`.

use super::catalog_cache::CatalogCache;
use super::memory::create_scratch_context;
use pgrx::pg_sys::{self, ExprState, Node, Oid};
use std::ffi::c_char;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::rc::Rc;

thread_local! {
    /// By table or index. It is never dropped, since PostgreSQL has shut down by then.
    static CACHE: ManuallyDrop<CatalogCache<Oid, Rc<CompiledExpressions>>> = ManuallyDrop::new(CatalogCache::new());
}

/// Whoever evaluates the states keeps this alive.
pub(super) struct CompiledExpressions {
    context: pg_sys::MemoryContext,
    /// Empty if one refers to the whole row, whose state would point into the first statement's memory.
    states: Vec<*mut ExprState>,
}

impl CompiledExpressions {
    /// None if they cannot be reused, or if an outer statement may be evaluating them.
    ///
    /// # Safety
    /// `list_trees` returns planned trees in the current memory context, which `compile` accepts.
    unsafe fn get_or_compile(
        relation: Oid,
        list_trees: impl FnOnce() -> Vec<*mut Node>,
        compile: impl Fn(*mut Node) -> *mut ExprState,
    ) -> Option<Rc<Self>> {
        let load = || unsafe {
            // Until it gets a permanent parent, an error frees it.
            let context = create_scratch_context();
            let outer = pg_sys::MemoryContextSwitchTo(context);
            let (trees, mut columns) = (list_trees(), null_mut());
            trees.iter().for_each(|tree| pg_sys::pull_varattnos(*tree, 1, &raw mut columns));
            let has_whole_row = pg_sys::bms_is_member(-pg_sys::FirstLowInvalidHeapAttributeNumber, columns);
            let states = if has_whole_row { Vec::new() } else { trees.into_iter().map(compile).collect() };
            pg_sys::MemoryContextSwitchTo(outer);
            pg_sys::MemoryContextSetParent(context, pg_sys::CacheMemoryContext);
            (Rc::new(Self { context, states }), relation)
        };
        let compiled = CACHE.with(|cache| cache.get_or_load(relation, load));
        // One reference is the cache's, and one is `compiled`.
        let is_in_use = Rc::strong_count(&compiled) > 2;
        (!compiled.states.is_empty() && !is_in_use).then_some(compiled)
    }

    /// Without a result, the executor compiles the constraints itself.
    ///
    /// # Safety
    /// The relation of `target` is open, and the result outlives `target`.
    pub unsafe fn prepare_checks(target: &mut pg_sys::ResultRelInfo) -> Option<Rc<Self>> {
        unsafe {
            let relation = &*target.ri_RelationDesc;
            let constraints = (*relation.rd_att).constr.as_ref().filter(|constraints| constraints.num_check > 0)?;
            // The executor expands these in a constraint before it compiles it.
            #[cfg(feature = "pg18")]
            (!constraints.has_generated_virtual).then_some(())?;
            let plan = |text: *mut c_char| pg_sys::expression_planner(pg_sys::stringToNode(text).cast()).cast();
            let plan_check = |check: &pg_sys::ConstrCheck| match check {
                #[cfg(feature = "pg18")]
                pg_sys::ConstrCheck { ccenforced: false, .. } => null_mut(),
                _ => plan(check.ccbin),
            };
            let checks = std::slice::from_raw_parts(constraints.check, constraints.num_check.into());
            let compiled = Self::get_or_compile(
                relation.rd_id,
                || checks.iter().map(plan_check).collect(),
                |tree| pg_sys::ExecInitExpr(tree.cast(), null_mut()),
            )?;
            #[cfg(not(feature = "pg18"))]
            let field = &mut target.ri_ConstraintExprs;
            #[cfg(feature = "pg18")]
            let field = &mut target.ri_CheckConstraintExprs;
            *field = compiled.states.as_ptr().cast_mut();
            Some(compiled)
        }
    }

    /// Sets `ii_PredicateState` if the index is partial.
    ///
    /// # Safety
    /// `index` is open, the current memory context is that of `info`, and the result outlives `info`.
    pub unsafe fn prepare_predicate(index: pg_sys::Relation, info: &mut pg_sys::IndexInfo) -> Option<Rc<Self>> {
        // The relation cache has planned it.
        let predicate = Some(info.ii_Predicate).filter(|predicate| !predicate.is_null())?;
        unsafe {
            let compile = |tree: *mut Node| pg_sys::ExecInitQual(tree.cast(), null_mut());
            let copy = || vec![pg_sys::copyObjectImpl(predicate.cast()).cast()];
            let compiled = Self::get_or_compile((*index).rd_id, copy, compile);
            info.ii_PredicateState = compiled.as_ref().map_or_else(|| compile(predicate.cast()), |it| it.states[0]);
            compiled
        }
    }
}

impl Drop for CompiledExpressions {
    fn drop(&mut self) {
        // SAFETY: this owns the context, and was the last user of its states.
        unsafe { pg_sys::MemoryContextDelete(self.context) }
    }
}
