import contextlib

import psutil


def descendants(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).children(recursive=True)
    return []


def depth_of(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return len(process.parents())
    return 0


def workers(pid):
    """The children of agents, which are the processes that run user code."""
    found = []
    for each in descendants(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [each] if each.ppid() != pid else []
    return found


def still_running(processes):
    found = []
    for each in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if each.is_running() and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


def stopped(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] if process.status() == psutil.STATUS_STOPPED else []
    return found


def kill_all(processes):
    for each in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()


def all_gone(processes):
    return not still_running(processes)
