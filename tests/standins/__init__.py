"""HTTP stand-ins for services that cannot run beside the tests."""
