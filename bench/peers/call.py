"""Calls one function of one module with options in JSON, and prints its result as JSON."""

import importlib
import json
import sys

module, function, options = sys.argv[1:]
print(json.dumps(getattr(importlib.import_module(module), function)(**json.loads(options))))
