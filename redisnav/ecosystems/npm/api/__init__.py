"""The API of an npm package, which is parsed and never run."""
