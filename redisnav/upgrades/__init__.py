"""Two references, a changelog and the project's uses give the lines that an upgrade affects."""
