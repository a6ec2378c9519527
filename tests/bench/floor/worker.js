// The least that a room could do: store one row for a write, and return a constant for a read.

export class Floor {
  parked = [];

  constructor(state) {
    this.sql = state.storage.sql;
    this.sql.exec("CREATE TABLE IF NOT EXISTS rows (id INTEGER PRIMARY KEY, value TEXT)");
  }

  async fetch(request) {
    if (request.method === "POST") {
      this.sql.exec("INSERT INTO rows (value) VALUES (?)", await request.text());
      for (const wake of this.parked.splice(0)) wake();
    } else if (request.url.endsWith("/wait")) {
      await new Promise((wake) => this.parked.push(wake));
    }
    return new Response('{"ok":true}');
  }
}

export default {
  fetch: (request, env) => env.FLOOR.getByName("floor").fetch(request),
};
