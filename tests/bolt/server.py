"""Runs ArcadeDB's Bolt server on loopback until stdin closes.

Usage: server.py DATA_FOLDER BOLT_PORT HTTP_PORT PASSWORD

The user is `root`, and the databases are `neo4j` and `memgraph`. Each line of stdin is a JSON
list of a database, a Cypher query and its parameters. It is run through Neo4j's own driver, so
that tests can see and change the data by another way than Waybook's. The server logs to stdout
too, so answers, and a first one to say that it is ready, start with a marker.
"""

import json
import sys

import arcadedb_embedded  # type: ignore[import-untyped]
import neo4j

MARKER = "ANSWER "


def answer(value: object) -> None:
    print(f"\n{MARKER}{json.dumps(value, default=str)}", flush=True)


def main() -> None:
    folder, bolt_port, http_port, password = sys.argv[1:]
    server = arcadedb_embedded.create_server(
        root_path=folder,
        root_password=password,
        config={
            "host": "127.0.0.1",
            "http_port": int(http_port),
            "bolt_host": "127.0.0.1",
            "bolt_port": int(bolt_port),
            "server_plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        },
    )
    server.start()
    for name in ("neo4j", "memgraph"):
        server.create_database(name)
    address = f"bolt://127.0.0.1:{bolt_port}"
    with neo4j.GraphDatabase.driver(address, auth=("root", password)) as driver:
        answer("ready")
        for line in sys.stdin:
            database, query, parameters = json.loads(line)
            with driver.session(database=database) as session:
                answer(session.run(query, parameters).values())
    server.stop()


if __name__ == "__main__":
    main()
