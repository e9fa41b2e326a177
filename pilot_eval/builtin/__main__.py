"""The process that drives one route. The supervisor starts it with an assignment file."""

import os
import sys
import traceback
from pathlib import Path

from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_core.files import write_json
from pilot_eval.builtin.runner import RouteRunner
from pilot_eval.runs.job import Assignment

if __name__ == "__main__":
    task = Assignment.model_validate_json(Path(sys.argv[1]).read_bytes())
    exit_code = 0
    try:
        runner = RouteRunner(task)
        write_json(task.folder / "results.json", runner.run())
        runner.destroy_agent()  # after the results, since it may never return
        runner.release_server()
    except InputError as error:
        print(f"Error: {error}", flush=True)
        exit_code = REFUSED_EXIT_CODE
    except Exception:
        traceback.print_exc()
        exit_code = 1
    os._exit(exit_code)  # the client's threads can crash or hang an orderly shutdown
