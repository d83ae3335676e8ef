"""JavaScript and TypeScript projects, and the packages of npm and its like."""
