from tests.support.instruction_files import plant, scratch_policy, shop  # noqa: F401
