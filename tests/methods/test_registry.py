import json
from typing import get_args

import pytest
from pydantic import TypeAdapter

from farmpipe.config.compare import CompareEntry
from farmpipe.config.reading import validate_config
from farmpipe.methods.compared.rows import comparator
from farmpipe.methods.registry import AnyMethod, StoredMethod
from tests.simulate import METHODS, method
from tests.small_tables import SMALL_CONFIG

CHANGED = {
    "factors": {"number": 3, "robust": True},
    "farmselect": {"penalty": "mcp"},
    "map": {"search": "ssvs", "q": "em", "g": 50},
    "panel": {"size": 5},
    "seed": 7,
}


@pytest.mark.parametrize("keys", [{}, CHANGED], ids=["defaults", "changed"])
def test_every_type_of_method_is_restored_from_the_plain_values_of_its_job(keys):
    methods = [method(name, **keys) for name in METHODS]
    entries = [{"name": "list", "genes": ["g0"]}, {"name": "svm", "estimator": "sklearn.svm.SVC"}]
    config = validate_config(SMALL_CONFIG)
    methods += [comparator(CompareEntry(**entry), config) for entry in entries]
    assert set(map(type, methods)) == set(get_args(AnyMethod))
    dumps = json.loads(json.dumps([each.model_dump(mode="json") for each in methods]))
    assert TypeAdapter(list[StoredMethod]).validate_python(dumps) == methods
