import pytest

from tests.real_agents.install import install_clients
from tests.real_agents.model import ScriptedModel
from tests.real_agents.rig import Rig
from tests.real_agents.sandbox import Sandbox


@pytest.fixture
def rig(home, machine_environment):
    install_clients(machine_environment)
    sandbox = Sandbox(home, machine_environment["PATH"])
    with sandbox, ScriptedModel(sandbox.listener) as model:
        yield Rig(sandbox, model)
