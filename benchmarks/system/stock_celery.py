"""The app to beat: stock Celery, one task to a file, which does the same work and writes the same rows."""

import os
from functools import cache

from celery import Celery
from sqlalchemy import select

from tamperlens.config import plans, settings
from tamperlens.config.plans import Request
from tamperlens.screening.steps import run_orders
from tamperlens.screening.work_orders import Order, StepContext
from tamperlens.store.db.database import Store
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import results

app = Celery("stock", broker=os.environ["TAMPERLENS_BROKER_URL"])
REQUEST = Request(["moody"], kind="photo")


@cache
def prepared():
    store = Store(settings.load())
    own = {analyzer.name: plans.own_settings(analyzer, store.settings) for analyzer in plans.enabled(store.settings)}
    return (
        store,
        StepContext(store.exhibits, store.models, {}, own, store.settings.limits),
        plans.Plan.make(store.settings, REQUEST),
    )


@app.task(name="screen")
def screen(job):
    store, context, plan = prepared()
    this = jobs.update().where(jobs.c.id == job)
    with store.write() as connection:
        row = connection.execute(
            this.values(state="running", lease="stock").returning(*jobs.c["exhibit_id", "case_id"])
        ).one()
        sha256 = connection.scalar(select(exhibits.c.sha256).where(exhibits.c.id == row.exhibit_id))
    done = run_orders([Order(job, "local", sha256, REQUEST, None, plan.analyzers, {})], context, 0)[job]
    step = {"job_id": job, "deciding": True, "judges_pixels": False, "kinds": [], "state": "done", "attempts": 1}
    with store.write() as connection:
        connection.execute(results.insert(), [outcome.row for outcome in done.values()])
        connection.execute(steps.insert(), [step | {"name": name, "result_key": d.key} for name, d in done.items()])
        connection.execute(
            this.values(state="done", lease=None, next_step=None, verdict="inconclusive", finished_at=now())
        )
        connection.execute(cases.update().where(cases.c.id == row.case_id).values(open_jobs=cases.c.open_jobs - 1))
