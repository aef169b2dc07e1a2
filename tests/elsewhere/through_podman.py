"""A pytest plugin: every notebook that a test grades goes to the container's workers."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from autograders.engine.container.image import built_image, working_program
from autograders.engine.container.pool import container_pool


@pytest.fixture(scope="session", autouse=True)
def through_podman(kit):
    program = working_program("podman")
    image = built_image(program, "", [], print)
    with ExitStack() as stack:
        config = kit.course.worker_config(confined=True)
        pool = stack.enter_context(container_pool(program, image, 1, 1, config))

        def graded(folder, assignment, notebook, **limits):
            job = folder.course.job(assignment, {f"{assignment}.ipynb": bytes(notebook)})
            [(_key, graded)] = pool.grade([(1, replace(job, limits=replace(job.limits, **limits)))])
            return graded

        stack.enter_context(pytest.MonkeyPatch.context()).setattr(type(kit), "graded", graded)
        yield
