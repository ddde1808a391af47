"""Every feature, from its input files, through the command and Python, against its fastest peer.

`--only` is a regular expression, which is searched for in "group: job".
"""

import re
import warnings
from collections.abc import Iterator

from harness import Dataset, Harness, Row, format_seconds, format_speedup
from survey import formats, learning, structure, vectors
from survey.job import SurveyContext, SurveyJob, create_timer, measure_minimum

GROUPS = {"structure": structure, "formats": formats, "vectors": vectors, "learning": learning}


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    warnings.simplefilter("ignore")
    for name, group in GROUPS.items():
        for job in group.create_jobs(SurveyContext(harness, dataset)):
            if re.search(harness.job_filter, f"{name}: {job.name}"):
                yield measure_job(harness, job)


def measure_job(harness: Harness, job: SurveyJob) -> Row:
    job.setup()
    command_seconds = measure_minimum(lambda: harness.run_hopvec(*job.command)["wall"])
    python_seconds = create_timer(job.python_call)()
    peer_durations = {
        peer: timer() for peer, timer in job.peers.items() if re.search(harness.peer_filter, peer)
    }
    row = {
        "Job": job.name,
        "Command": format_seconds(command_seconds),
        "Python": format_seconds(python_seconds),
        "Peer": "",
        "Times as fast": "",
    }
    if peer_durations:
        peer, peer_seconds = min(peer_durations.items(), key=lambda item: item[1])
        row["Peer"] = f"{peer} {format_seconds(peer_seconds)}"
        row["Times as fast"] = " / ".join(
            format_speedup(peer_seconds, seconds) for seconds in (command_seconds, python_seconds)
        )
    return row
