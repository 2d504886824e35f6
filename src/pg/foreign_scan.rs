//! A read-only foreign table, which is how the planner can be told of an order that no index has.
//!
//! PostgreSQL checks every condition again on every row, so a source may use or ignore any of them.

use super::columns::Columns;
use super::datum::DecodeDatum;
use super::row::NewRow;
use bumpalo::Bump;
use pgrx::pg_sys::{self, Datum, ForeignScanState, List, Node, NodeTag, Oid, PlannerInfo, RelOptInfo, Var};
use pgrx::{PgBox, PgMemoryContexts, is_a, pg_guard};
use std::ffi::{CStr, c_int};
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ptr::null_mut;
use std::rc::Rc;
use std::slice::from_raw_parts_mut;

pub trait RowSource: 'static {
    type Row;
    /// The columns that it can sort by, each with whether no two rows have the same value there.
    const ORDERS: &[(&str, bool)];
    fn scan(request: &ScanRequest) -> Box<dyn Iterator<Item = Self::Row>>;
    fn write(source: &Self::Row, row: &mut NewRow);
}

pub struct ScanRequest {
    /// One of `ORDERS`.
    pub order: &'static str,
    pub descending: bool,
    /// A column, a B-tree strategy, and a value with its type.
    conditions: Vec<(String, u32, Datum, Oid)>,
}

impl ScanRequest {
    /// Each range that the query holds the column to.
    pub fn get_ranges<T: DecodeDatum + Clone>(&self, column: &str) -> Vec<(Bound<T>, Bound<T>)> {
        let range = |&(_, strategy, datum, type_oid): &(String, u32, Datum, Oid)| {
            assert!(T::TYPES.contains(&type_oid), "the column {column} has another type");
            // SAFETY: the value lives as long as the request, and T reads its type.
            let value = unsafe { T::decode_datum(datum) };
            match strategy {
                pg_sys::BTLessStrategyNumber => (Unbounded, Excluded(value)),
                pg_sys::BTLessEqualStrategyNumber => (Unbounded, Included(value)),
                pg_sys::BTEqualStrategyNumber => (Included(value.clone()), Included(value)),
                pg_sys::BTGreaterEqualStrategyNumber => (Included(value), Unbounded),
                _ => (Excluded(value), Unbounded),
            }
        };
        self.conditions.iter().filter(|condition| condition.0 == column).map(range).collect()
    }

    /// Each value that the query says the column equals.
    pub fn get_values<T: DecodeDatum + Clone>(&self, column: &str) -> Vec<T> {
        let value = |range| if let (Included(value), Included(_)) = range { Some(value) } else { None };
        self.get_ranges(column).into_iter().filter_map(value).collect()
    }
}

pub fn build_handler<S: RowSource>() -> Datum {
    // SAFETY: a zeroed routine has no callbacks, and these are the ones that a scan needs.
    let mut routine = unsafe { PgBox::<pg_sys::FdwRoutine>::alloc_node(NodeTag::T_FdwRoutine) };
    routine.GetForeignRelSize = Some(estimate_size);
    routine.GetForeignPaths = Some(add_paths::<S>);
    routine.GetForeignPlan = Some(build_plan);
    routine.BeginForeignScan = Some(begin_scan::<S>);
    routine.IterateForeignScan = Some(iterate_scan::<S>);
    routine.ReScanForeignScan = Some(reset_scan::<S>);
    routine.EndForeignScan = Some(reset_scan::<S>);
    routine.into_pg().into()
}

// SAFETY, for the rest: PostgreSQL passes live nodes, and a node is cast only after its tag is checked or where
// the list that holds it has one kind. A plan's private list is [order, descending, (column, strategy)...].

unsafe fn get_list_cells<'a>(list: *mut List) -> &'a [pg_sys::ListCell] {
    unsafe { list.as_ref().map_or(&[], |list| std::slice::from_raw_parts(list.elements, list.length as usize)) }
}

unsafe fn iter_nodes<T>(list: *mut List) -> impl Iterator<Item = *mut T> {
    unsafe { get_list_cells(list).iter().map(|cell| cell.ptr_value.cast()) }
}

unsafe fn find_column<'a>(node: *mut Node, table: *mut RelOptInfo) -> Option<&'a Var> {
    unsafe {
        let column = is_a(node, NodeTag::T_Var).then(|| &*node.cast::<Var>())?;
        (column.varno.cast_unsigned() == (*table).relid && column.varattno > 0).then_some(column)
    }
}

unsafe fn get_column_name(table: Oid, column: i16) -> String {
    unsafe { CStr::from_ptr(pg_sys::get_attname(table, column, false)).to_string_lossy().into_owned() }
}

unsafe fn get_btree_family(column: &Var) -> Oid {
    unsafe { (*pg_sys::lookup_type_cache(column.vartype, pg_sys::TYPECACHE_BTREE_OPFAMILY.cast_signed())).btree_opf }
}

/// Always one row, so that an estimate, which a caller can ask for, says nothing about the data.
#[pg_guard]
unsafe extern "C-unwind" fn estimate_size(_root: *mut PlannerInfo, table: *mut RelOptInfo, _oid: Oid) {
    unsafe { (*table).rows = 1.0 }
}

/// One path: in the query's order, if the source has it.
#[pg_guard]
unsafe extern "C-unwind" fn add_paths<S: RowSource>(root: *mut PlannerInfo, table: *mut RelOptInfo, oid: Oid) {
    unsafe {
        let mut path = PgBox::<pg_sys::ForeignPath>::alloc_node(NodeTag::T_ForeignPath);
        let mut first = None;
        for key in iter_nodes::<pg_sys::PathKey>((*root).query_pathkeys) {
            let members = iter_nodes::<pg_sys::EquivalenceMember>((*(*key).pk_eclass).ec_members);
            let mut columns = members.filter_map(|member| find_column((*member).em_expr.cast(), table));
            let Some(column) = columns.find(|column| get_btree_family(column) == (*key).pk_opfamily) else { break };
            let name = get_column_name(oid, column.varattno);
            #[cfg(not(feature = "pg18"))]
            let descending = (*key).pk_strategy.cast_unsigned() == pg_sys::BTGreaterStrategyNumber;
            #[cfg(feature = "pg18")]
            let descending = (*key).pk_cmptype == pg_sys::CompareType::COMPARE_GT;
            match (first, S::ORDERS.iter().position(|order| order.0 == name)) {
                (None, Some(order)) => first = Some((order, descending)),
                // After a unique column, the others have no ties to break.
                (Some((order, _)), _) if S::ORDERS[order].1 => {}
                _ => break,
            }
            path.path.pathkeys = pg_sys::lappend(path.path.pathkeys, key.cast());
        }
        let (order, descending) = first.unwrap_or_default();
        path.fdw_private = pg_sys::lappend_int(pg_sys::lappend_int(null_mut(), order as c_int), descending.into());
        path.path.pathtype = NodeTag::T_ForeignScan;
        path.path.parent = table;
        path.path.pathtarget = (*table).reltarget;
        path.path.param_info = pg_sys::get_baserel_parampathinfo(root, table, (*table).lateral_relids);
        path.path.rows = (*table).rows;
        path.path.total_cost = 1.0;
        pg_sys::add_path(table, path.into_pg().cast());
    }
}

/// Picks out the conditions that compare a column with a value of its type.
#[pg_guard]
unsafe extern "C-unwind" fn build_plan(
    _root: *mut PlannerInfo,
    table: *mut RelOptInfo,
    _oid: Oid,
    path: *mut pg_sys::ForeignPath,
    targets: *mut List,
    clauses: *mut List,
    outer: *mut pg_sys::Plan,
) -> *mut pg_sys::ForeignScan {
    unsafe {
        let clauses = pg_sys::extract_actual_clauses(clauses, false);
        let (mut values, mut private) = (null_mut(), pg_sys::list_copy((*path).fdw_private));
        for clause in iter_nodes::<pg_sys::OpExpr>(clauses).filter(|clause| is_a(clause.cast(), NodeTag::T_OpExpr)) {
            let &[left, right] = &iter_nodes::<Node>((*clause).args).collect::<Vec<_>>()[..] else { continue };
            let operator = (*clause).opno;
            for (column, value, operator) in [(left, right, operator), (right, left, pg_sys::get_commutator(operator))]
            {
                let Some(column) = find_column(column, table) else { continue };
                let strategy = pg_sys::get_op_opfamily_strategy(operator, get_btree_family(column));
                if strategy != 0
                    && pg_sys::exprType(value) == column.vartype
                    && pg_sys::is_pseudo_constant_clause(value)
                {
                    values = pg_sys::lappend(values, value.cast());
                    private = pg_sys::lappend_int(pg_sys::lappend_int(private, column.varattno.into()), strategy);
                }
            }
        }
        pg_sys::make_foreignscan(targets, clauses, (*table).relid, values, private, null_mut(), null_mut(), outer)
    }
}

struct Scan<S: RowSource> {
    values: *mut List,
    columns: Rc<Columns>,
    /// The values of the current row.
    arena: Bump,
    rows: Option<Box<dyn Iterator<Item = S::Row>>>,
}

#[pg_guard]
unsafe extern "C-unwind" fn begin_scan<S: RowSource>(node: *mut ForeignScanState, _flags: c_int) {
    unsafe {
        let plan = (*node).ss.ps.plan.cast::<pg_sys::ForeignScan>();
        let values = pg_sys::ExecInitExprList((*plan).fdw_exprs, node.cast());
        let columns = Columns::from_relation((*node).ss.ss_currentRelation);
        let scan = Scan::<S> { values, columns, arena: Bump::new(), rows: None };
        (*node).fdw_state = PgMemoryContexts::CurrentMemoryContext.leak_and_drop_on_delete(scan).cast();
    }
}

/// None if a value is null, which no row matches.
unsafe fn build_request<S: RowSource>(node: *mut ForeignScanState, values: *mut List) -> Option<ScanRequest> {
    unsafe {
        let plan = (*node).ss.ps.plan.cast::<pg_sys::ForeignScan>();
        let private: Vec<c_int> = get_list_cells((*plan).fdw_private).iter().map(|cell| cell.int_value).collect();
        let mut conditions = Vec::new();
        for (value, condition) in iter_nodes::<pg_sys::ExprState>(values).zip(private[2..].chunks(2)) {
            let (evaluate, mut null) = ((*value).evalfunc?, false);
            let datum = pg_sys::ffi::pg_guard_ffi_boundary(|| evaluate(value, (*node).ss.ps.ps_ExprContext, &mut null));
            if null {
                return None;
            }
            let column = get_column_name((*(*node).ss.ss_currentRelation).rd_id, condition[0] as i16);
            conditions.push((column, condition[1].cast_unsigned(), datum, pg_sys::exprType((*value).expr.cast())));
        }
        Some(ScanRequest { order: S::ORDERS[private[0] as usize].0, descending: private[1] != 0, conditions })
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn iterate_scan<S: RowSource>(node: *mut ForeignScanState) -> *mut pg_sys::TupleTableSlot {
    unsafe {
        let (scan, slot) = (&mut *(*node).fdw_state.cast::<Scan<S>>(), (*node).ss.ss_ScanTupleSlot);
        pg_sys::ExecClearTuple(slot);
        scan.arena.reset();
        if scan.rows.is_none() {
            scan.rows = build_request::<S>(node, scan.values).map(|request| S::scan(&request));
        }
        if let Some(found) = scan.rows.as_mut().and_then(Iterator::next) {
            let width = scan.columns.len();
            let (values, nulls) =
                (from_raw_parts_mut((*slot).tts_values, width), from_raw_parts_mut((*slot).tts_isnull, width));
            nulls.fill(true);
            S::write(&found, &mut NewRow { columns: &scan.columns, arena: &scan.arena, values, nulls });
            pg_sys::ExecStoreVirtualTuple(slot);
        }
        slot
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn reset_scan<S: RowSource>(node: *mut ForeignScanState) {
    unsafe { (*(*node).fdw_state.cast::<Scan<S>>()).rows = None }
}
