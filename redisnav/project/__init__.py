"""What a project depends on, and at which versions. It only reads files, and runs nothing."""
