"""Time contenders in processes of their own, taking turns, so that a noisy machine treats them alike."""

import multiprocessing
import os
import resource
import time
from dataclasses import dataclass, field


@dataclass
class Timing:
    seconds: list = field(default_factory=list)
    peak_mb: float = 0


def _serve(prepare, pipe):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    work = prepare()
    while pipe.recv():
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        # A command tells its own memory, apart from that of any that prepared for it.
        usage = (
            result if isinstance(result, resource.struct_rusage) else resource.getrusage(resource.RUSAGE_SELF)
        )
        del result
        pipe.send((seconds, usage.ru_maxrss / 1024))


def race(contenders, turns):
    """Each contender is a function that prepares, and returns the work to time. A first turn warms up."""
    context = multiprocessing.get_context("spawn")
    pipes, processes = {}, []
    for name, prepare in contenders.items():
        pipes[name], theirs = context.Pipe()
        processes.append(context.Process(target=_serve, args=(prepare, theirs), daemon=True))
        processes[-1].start()
        theirs.close()
    timings = {name: Timing() for name in contenders}
    for turn in range(turns + 1):
        for name, pipe in pipes.items():
            time.sleep(0.2)  # the last one's threads spin a while before they rest
            pipe.send(True)
            seconds, timings[name].peak_mb = pipe.recv()
            if turn:
                timings[name].seconds.append(seconds)
    for pipe, process in zip(pipes.values(), processes, strict=True):
        pipe.send(False)
        process.join()
    return timings
