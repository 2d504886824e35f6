//! A relation's column names and types.

use super::catalog_cache::CatalogCache;
use super::datum::get_varlena_bytes;
use pgrx::PgTupleDesc;
use pgrx::pg_sys::{self, Datum, Oid};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::rc::Rc;

const MAX_VALID_TEXTS: usize = 32;

thread_local! {
    static CACHE: CatalogCache<Oid, Rc<Columns>> = CatalogCache::new();
}

/// It holds no pointer into PostgreSQL's memory, so it can outlive a statement.
pub(super) struct Columns {
    names_and_types: Vec<(Box<[u8]>, Oid)>,
    /// The indexes of the columns whose type is a domain, each with that domain.
    domains: Vec<(usize, Oid)>,
    /// Texts that have passed their column's domain check. A column has only a few.
    valid_texts: RefCell<Vec<(usize, Vec<u8>)>>,
    /// Each row's columns are accessed in the same order. So for each column, this has the one that last followed it,
    /// with the caller's constant for its name.
    successors: Vec<Cell<(&'static str, usize)>>,
    last_accessed: Cell<usize>,
}

impl Columns {
    /// # Safety
    /// `relation` is open, and stays locked for as long as the result is used.
    pub unsafe fn from_relation(relation: pg_sys::Relation) -> Rc<Self> {
        unsafe {
            let oid = (*relation).rd_id;
            CACHE.with(|cache| cache.get_or_load(oid, || (Rc::new(Self::from_descriptor((*relation).rd_att)), oid)))
        }
    }

    /// # Safety
    /// `descriptor` is live.
    pub unsafe fn from_descriptor(descriptor: pg_sys::TupleDesc) -> Self {
        let descriptor = unsafe { PgTupleDesc::from_pg_unchecked(descriptor) };
        let mut domains = Vec::new();
        let read_column = |(index, attribute): (usize, &pg_sys::FormData_pg_attribute)| unsafe {
            let base_type =
                if attribute.attisdropped { pg_sys::InvalidOid } else { pg_sys::getBaseType(attribute.atttypid) };
            domains.extend((base_type != attribute.atttypid).then_some((index, attribute.atttypid)));
            (CStr::from_ptr(attribute.attname.data.as_ptr()).to_bytes().into(), base_type)
        };
        let names_and_types: Vec<_> = descriptor.iter().enumerate().map(read_column).collect();
        let successors = vec![Cell::new(("", 0)); names_and_types.len() + 1];
        Self { names_and_types, domains, valid_texts: RefCell::default(), successors, last_accessed: Cell::new(0) }
    }

    pub fn len(&self) -> usize {
        self.names_and_types.len()
    }

    /// Raises an error unless the column `name` exists with one of `types`.
    #[inline]
    pub fn get_index(&self, name: &'static str, types: &[Oid]) -> usize {
        let successor = &self.successors[self.last_accessed.get()];
        let (last_name, mut index) = successor.get();
        if !std::ptr::eq(name, last_name) || !self.names_and_types.get(index).is_some_and(|it| types.contains(&it.1)) {
            index = self.find_column(index, name, types);
            successor.set((name, index));
        }
        self.last_accessed.set(index);
        index
    }

    #[cold]
    fn find_column(&self, start: usize, name: &str, types: &[Oid]) -> usize {
        let columns = &self.names_and_types;
        let found = (start..self.len()).chain(0..start).find(|&index| *columns[index].0 == *name.as_bytes());
        found.filter(|&index| types.contains(&columns[index].1)).unwrap_or_else(|| {
            panic!("wallet_ext needs the column {name}, which was dropped, renamed or given another type")
        })
    }

    /// # Safety
    /// `get_value` returns a live value of the column at that index, and whether it is null.
    pub unsafe fn check_domains(&self, get_value: impl Fn(usize) -> (Datum, bool)) {
        for &(index, domain) in &self.domains {
            let (value, is_null) = get_value(index);
            let is_text = !is_null && self.names_and_types[index].1 == pg_sys::TEXTOID;
            let text = is_text.then(|| unsafe { get_varlena_bytes(value) });
            if !self.valid_texts.borrow().iter().any(|(column, valid)| *column == index && text == Some(valid)) {
                unsafe { pg_sys::domain_check(value, is_null, domain, null_mut(), null_mut()) };
                let mut valid_texts = self.valid_texts.borrow_mut();
                let has_capacity = valid_texts.len() < MAX_VALID_TEXTS;
                valid_texts.extend(text.filter(|_| has_capacity).map(|text| (index, text.to_vec())));
            }
        }
    }
}
