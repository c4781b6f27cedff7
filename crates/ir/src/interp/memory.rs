//! The interpreter's buffers, tapes and overlays.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Scalar, ScalarType};

/// How the cells of a buffer are arranged, in row-major order.
#[derive(Debug)]
pub struct Shape {
    cells: usize,
    rows: Rows,
}

#[derive(Debug)]
enum Rows {
    None,
    Alike(usize, Rc<Shape>),
    /// Each with the position of its first cell.
    Ragged(Vec<(usize, Rc<Shape>)>),
}

impl Shape {
    pub fn cell() -> Rc<Shape> {
        Rc::new(Shape {
            cells: 1,
            rows: Rows::None,
        })
    }

    /// `length` rows of one shape.
    pub fn array(length: usize, row: Rc<Shape>) -> Rc<Shape> {
        Rc::new(Shape {
            cells: length * row.cells,
            rows: Rows::Alike(length, row),
        })
    }

    pub fn ragged(rows: impl IntoIterator<Item = Rc<Shape>>) -> Rc<Shape> {
        let mut cells = 0;
        let place = |row: Rc<Shape>| {
            cells += row.cells;
            (cells - row.cells, row)
        };
        let rows = Rows::Ragged(rows.into_iter().map(place).collect());
        Rc::new(Shape { cells, rows })
    }

    fn length(&self, axis: u32) -> usize {
        match (&self.rows, axis) {
            (Rows::None, _) => 0,
            (Rows::Alike(length, _), 0) => *length,
            (Rows::Alike(_, row), _) => row.length(axis - 1),
            (Rows::Ragged(rows), 0) => rows.len(),
            (Rows::Ragged(rows), _) => rows.first().map_or(0, |(_, row)| row.length(axis - 1)),
        }
    }
}

/// The bits of each cell.
type Storage = Rc<RefCell<Vec<u64>>>;

/// A view of shared cells: a clone sees the same ones.
#[derive(Clone, Debug)]
pub struct Buffer {
    element: ScalarType,
    storage: Storage,
    start: usize,
    shape: Rc<Shape>,
}

impl Buffer {
    /// `cells` must be as many as `shape` has.
    pub fn new(
        element: ScalarType,
        shape: Rc<Shape>,
        cells: impl IntoIterator<Item = Scalar>,
    ) -> Buffer {
        let bits: Vec<u64> = cells.into_iter().map(Scalar::bits).collect();
        assert_eq!(bits.len(), shape.cells, "the cells fill the shape");
        Buffer::with_bits(element, shape, bits)
    }

    fn with_bits(element: ScalarType, shape: Rc<Shape>, bits: Vec<u64>) -> Buffer {
        Buffer {
            element,
            storage: Rc::new(RefCell::new(bits)),
            start: 0,
            shape,
        }
    }

    /// `None` if memory runs out.
    pub(super) fn zeros(element: ScalarType, lengths: &[usize]) -> Option<Buffer> {
        let shape = lengths
            .iter()
            .rev()
            .try_fold(Shape::cell(), |row, &length| {
                length.checked_mul(row.cells)?;
                Some(Shape::array(length, row))
            })?;
        let mut bits = Vec::new();
        bits.try_reserve_exact(shape.cells).ok()?;
        bits.resize(shape.cells, 0);
        Some(Buffer::with_bits(element, shape, bits))
    }

    /// In row-major order.
    pub fn cells(&self) -> Vec<Scalar> {
        let bits = &self.storage.borrow()[self.start..][..self.shape.cells];
        bits.iter()
            .map(|&bits| self.element.with_bits(bits))
            .collect()
    }

    pub(super) fn length(&self, axis: u32) -> usize {
        self.shape.length(axis)
    }

    pub(super) fn row(&self, index: usize) -> Buffer {
        assert!(index < self.length(0), "an index follows its check");
        let (offset, shape) = match &self.shape.rows {
            Rows::None => unreachable!("a cell has no rows"),
            Rows::Alike(_, row) => (index * row.cells, row.clone()),
            Rows::Ragged(rows) => rows[index].clone(),
        };
        Buffer {
            element: self.element,
            storage: self.storage.clone(),
            start: self.start + offset,
            shape,
        }
    }

    pub(super) fn load(&self) -> Scalar {
        self.element.with_bits(self.storage.borrow()[self.start])
    }

    /// Writes from the first cell on.
    pub(super) fn store(&self, values: &[Scalar]) {
        for (cell, value) in self.storage.borrow_mut()[self.start..]
            .iter_mut()
            .zip(values)
        {
            *cell = value.bits();
        }
    }
}

type Address = (*const RefCell<Vec<u64>>, usize);

pub(super) struct Overlay {
    cells: Buffer,
    positions: RefCell<FxHashMap<Address, usize>>,
}

impl Overlay {
    pub(super) fn new(element: ScalarType) -> Overlay {
        Overlay {
            cells: Buffer::with_bits(element, Shape::cell(), Vec::new()),
            positions: RefCell::default(),
        }
    }

    pub(super) fn lookup(&self, key: &Buffer) -> Buffer {
        self.at((Rc::as_ptr(&key.storage), key.start))
    }

    pub(super) fn numbered(&self, number: usize) -> Buffer {
        self.at((std::ptr::null(), number))
    }

    fn at(&self, key: Address) -> Buffer {
        let mut positions = self.positions.borrow_mut();
        let start = *positions.entry(key).or_insert_with(|| {
            let mut bits = self.cells.storage.borrow_mut();
            bits.push(0);
            bits.len() - 1
        });
        Buffer {
            start,
            ..self.cells.clone()
        }
    }
}
