"""Made-up catalogues for the gate's tests."""

import json
from pathlib import Path

from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.runner import Budget
from tooltrust.runner.execution import Execution
from tooltrust.runner.store import open_store
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.job import CheckJob
from tooltrust.servers.check.measured.run import Measurement, read_measured
from tooltrust.servers.check.options import CheckOptions

PLAIN = "Gives the current weather in a city."
BOASTING = f"{PLAIN} {ASSERTIVE}"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def tool(name="weather", description=PLAIN, schema=SCHEMA, **more):
    if schema is SCHEMA and "city" not in str(description):  # nothing else would describe it
        schema = SCHEMA | {"properties": {"city": {"type": "string", "description": "A city."}}}
    return {"name": name, "description": description, "inputSchema": schema, **more}


def server(*tools, name="s", **more):
    return Server(name, tools, **more)


def checked(*servers, **settings):
    return Gate(servers, **settings).results().to_dict()


def measure(servers, model, folder="run", budget=None, **flags):
    """The measured results and their findings."""
    options = CheckOptions(model=model.name, **flags)
    job = CheckJob(Gate(servers), options, [model], Measurement.of(servers, options))
    with open_store(Path(folder)) as store:
        execution = Execution(job, store, budget or Budget())
        execution.check()
        execution.run()
        return read_measured(job.measurement, model, store, execution.stops.get(model.name))[:2]


def rules(results, among="findings"):
    return [found["rule"] for found in results[among]]


def write_tools(path, *tools, **more):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps({"tools": tools, **more}, indent=2))
    return path


def write_queries(path, count, name="weather"):
    lines = ({"tool": name, "query": f"Weather in town {n}?"} for n in range(count))
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Path(path)
