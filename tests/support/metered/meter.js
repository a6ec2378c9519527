// Counts what the platform bills, and finds the wasm memory. It loads before the Worker does.

export const meter = {
  requests: 0,
  objectRequests: 0,
  objectsStarted: 0,
  roomsStarted: 0,
  alarms: 0,
  rowsWritten: 0,
  rowsRead: 0,
  largestRow: 0,
  mostFetchesPerAlarm: 0,
};
export const memories = [];

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...args) {
    super(...args);
    memories.push(this.exports.memory);
  }
};

let fetchesSinceAlarm = 0;
const { fetch } = globalThis;
globalThis.fetch = (...args) => {
  meter.mostFetchesPerAlarm = Math.max(meter.mostFetchesPerAlarm, ++fetchesSinceAlarm);
  return fetch(...args);
};

const cursors = [];

/** A cursor's counts are final once its reader has finished with it. */
export function settle() {
  for (const cursor of cursors.splice(0)) {
    meter.rowsWritten += cursor.rowsWritten;
    meter.rowsRead += cursor.rowsRead;
  }
}

export function metered(Class, { isRoom = false } = {}) {
  return class {
    constructor(state, env) {
      const { storage } = state;
      const [exec, setAlarm] = [storage.sql.exec, storage.setAlarm];
      Object.defineProperty(storage, "sql", { value: storage.sql });
      storage.sql.exec = (...args) => {
        meter.largestRow = Math.max(meter.largestRow, ...args.map((it) => it?.byteLength ?? 0));
        if (cursors.push(exec.apply(storage.sql, args)) === 1) Promise.resolve().then(settle);
        return cursors.at(-1);
      };
      storage.setAlarm = (...args) => {
        meter.rowsWritten++;
        return setAlarm.apply(storage, args);
      };
      meter.objectsStarted++;
      if (isRoom) meter.roomsStarted++;
      this.object = new Class(state, env);
    }

    fetch(request) {
      meter.objectRequests++;
      return this.object.fetch(request);
    }

    alarm() {
      meter.alarms++;
      fetchesSinceAlarm = 0;
      return this.object.alarm();
    }

    webSocketClose(socket) {
      return this.object.webSocketClose(socket);
    }
  };
}
