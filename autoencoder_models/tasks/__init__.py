"""One folder a job, and their registry. docs/contributing.md says how to add one."""

from . import denoise, detect, impute, reduce

TASKS = [
    reduce.TASK,
    reduce.DENOISING_TASK,
    denoise.TASK,
    detect.TASK,
    impute.TASK,
]
