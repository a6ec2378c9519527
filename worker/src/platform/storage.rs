//! A Durable Object's SQLite database as the one ordered table that the core asks for.

use std::{cell::Cell, ops::Range, rc::Rc};

use js_sys::{Array, JsString, Uint8Array};
use quorate_core::{
    error::{ApiError, Result},
    store::{Commit, Copier, Copiers, Order, Storage},
    time::Instant,
};
use wasm_bindgen::prelude::*;

use super::{descriptors::spread_alarm, exception::fault};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type ObjectStorage;
    #[wasm_bindgen(method, getter)]
    fn sql(this: &ObjectStorage) -> Sql;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    fn transaction_sync(
        this: &ObjectStorage,
        work: &mut dyn FnMut() -> Result<(), JsValue>,
    ) -> Result<(), JsValue>;
    // These two take effect at once, and the output gate holds replies until they are durable.
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn set_alarm(this: &ObjectStorage, epoch_millis: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = deleteAll)]
    fn delete_all(this: &ObjectStorage) -> Result<(), JsValue>;

    #[derive(Clone)]
    type Sql;
    #[wasm_bindgen(method, catch, getter, js_name = databaseSize)]
    fn database_size(this: &Sql) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn exec(this: &Sql, statement: &str) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, js_name = exec)]
    fn select(
        this: &Sql,
        statement: &JsString,
        from: f64,
        to: f64,
        limit: u32,
    ) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, js_name = exec)]
    fn select_each(this: &Sql, statement: &JsString, keys: &str) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, js_name = exec)]
    fn delete(this: &Sql, statement: &JsString, key: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = exec)]
    fn put_one(this: &Sql, statement: &JsString, key: f64, value: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = exec)]
    fn put_two(
        this: &Sql,
        statement: &JsString,
        key: f64,
        value: &[u8],
        key2: f64,
        value2: &[u8],
    ) -> Result<(), JsValue>;

    type Cursor;
    #[wasm_bindgen(method, catch)]
    fn raw(this: &Cursor) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, js_name = toArray)]
    fn to_array(this: &Cursor) -> Result<Array, JsValue>;

    /// An `ArrayBuffer`.
    type Blob;
    #[wasm_bindgen(method, catch)]
    fn transfer(this: &Blob, length: u32) -> Result<(), JsValue>;
}

// As JavaScript strings, so that they are converted once and workerd finds them prepared.
thread_local! {
    static ASCENDING: JsString = "SELECT key, value FROM records WHERE key >= ? AND key < ? ORDER BY key LIMIT ?".into();
    static DESCENDING: JsString = "SELECT key, value FROM records WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?".into();
    static EACH: JsString = "SELECT records.key, records.value FROM json_each(?) AS wanted CROSS JOIN records ON records.key = wanted.value".into();
    static DELETE: JsString = "DELETE FROM records WHERE key = ?".into();
    static PUT_ONE: JsString = "INSERT OR REPLACE INTO records VALUES (?, ?)".into();
    static PUT_TWO: JsString = "INSERT OR REPLACE INTO records VALUES (?, ?), (?, ?)".into();
}

/// A clone is another handle to the same database.
#[derive(Clone)]
pub struct SqliteStorage {
    storage: ObjectStorage,
    sql: Sql,
    /// The table is made by the first write, so that asking for a missing room stores nothing.
    has_table: Rc<Cell<bool>>,
    copiers: Rc<Copiers>,
}

impl SqliteStorage {
    pub fn new(state: &worker::State) -> Self {
        let storage: ObjectStorage = JsValue::clone(state.storage().as_raw()).unchecked_into();
        Self { sql: storage.sql(), storage, has_table: Rc::default(), copiers: Rc::default() }
    }

    pub fn start_copy(&self) -> Result<Copier> {
        self.copiers.start(self)
    }

    pub fn set_alarm(&self, at: Instant) -> Result<()> {
        self.storage.set_alarm(spread_alarm(at).0 as f64).map_err(fault)
    }

    /// Reads every page of the database, and fails if SQLite finds damage.
    pub fn check_integrity(&self) -> Result<()> {
        let rows = self.sql.exec("PRAGMA quick_check(1)").and_then(|it| it.raw()?.to_array());
        match rows.map_err(fault)?.get(0).unchecked_into::<Array>().get(0).as_string() {
            Some(finding) if finding == "ok" => Ok(()),
            finding => Err(ApiError::fault(finding.unwrap_or_default())),
        }
    }

    fn has_table(&self) -> Result<bool, JsValue> {
        if !self.has_table.get() {
            let tables =
                self.sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'records'")?.to_array()?;
            self.has_table.set(tables.length() > 0);
        }
        Ok(self.has_table.get())
    }

    fn select(
        &self,
        keys: Range<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<(u64, Vec<u8>)>, JsValue> {
        if !self.has_table()? {
            return Ok(Vec::new());
        }
        let statement = if order == Order::Ascending { &ASCENDING } else { &DESCENDING };
        let cursor = statement.with(|statement| {
            self.sql.select(statement, keys.start as f64, keys.end as f64, limit)
        })?;
        rows_of(&cursor)
    }

    fn put(&self, rows: &[(u64, &[u8])]) -> Result<(), JsValue> {
        rows.chunks(2).try_for_each(|rows| match *rows {
            [(key, value), (key2, value2)] => {
                PUT_TWO.with(|it| self.sql.put_two(it, key as f64, value, key2 as f64, value2))
            }
            [(key, value)] => PUT_ONE.with(|it| self.sql.put_one(it, key as f64, value)),
            _ => Ok(()),
        })
    }
}

fn rows_of(cursor: &Cursor) -> Result<Vec<(u64, Vec<u8>)>, JsValue> {
    let read = |row: JsValue| {
        let row: Array = row.unchecked_into();
        (row.get(0).as_f64().unwrap_or_default() as u64, take_bytes(row.get(1).unchecked_into()))
    };
    Ok(cursor.raw()?.to_array()?.iter().map(read).collect())
}

/// Copies a blob, and frees it at once. The collector would let 30 MB of them gather while a large
/// decision is sealed or its pages are read, which is a quarter of what an isolate may hold.
fn take_bytes(blob: Blob) -> Vec<u8> {
    let bytes = Uint8Array::new(&blob).to_vec();
    // A blob that cannot be freed now is still collected later.
    let _ = blob.transfer(0);
    bytes
}

impl Storage for SqliteStorage {
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>> {
        self.select(keys, order, limit).map_err(fault)
    }

    fn read_each(&self, keys: &[u64]) -> Result<Vec<(u64, Vec<u8>)>> {
        if !self.has_table().map_err(fault)? {
            return Ok(Vec::new());
        }
        let keys = serde_json::to_string(keys)?;
        EACH.with(|statement| rows_of(&self.sql.select_each(statement, &keys)?)).map_err(fault)
    }

    /// Nothing here awaits, so no other request can see or disturb half a commit. One statement
    /// is atomic by itself; anything more runs in a transaction, which also covers the alarm.
    fn commit(&mut self, commit: &Commit) -> Result<()> {
        self.copiers.note(commit);
        let rows: Vec<_> = commit.rows().collect();
        if self.has_table.get()
            && rows.len() <= 2
            && commit.alarm.is_none()
            && commit.deleted_keys().next().is_none()
        {
            return self.put(&rows).map_err(fault);
        }
        let mut write = || {
            if !self.has_table.get() {
                self.sql.exec("CREATE TABLE IF NOT EXISTS records (key INTEGER PRIMARY KEY, value BLOB NOT NULL)")?;
            }
            commit
                .deleted_keys()
                .try_for_each(|key| DELETE.with(|it| self.sql.delete(it, key as f64)))?;
            self.put(&rows)?;
            commit.alarm.map_or(Ok(()), |at| self.storage.set_alarm(spread_alarm(at).0 as f64))
        };
        self.storage.transaction_sync(&mut write).map_err(fault)?;
        self.has_table.set(true);
        Ok(())
    }

    fn stored_bytes(&self) -> Result<u64> {
        self.sql.database_size().map(|bytes| bytes as u64).map_err(fault)
    }

    fn erase(&mut self) -> Result<()> {
        self.copiers.note_erasure();
        self.has_table.set(false);
        self.storage.delete_all().map_err(fault)
    }
}
