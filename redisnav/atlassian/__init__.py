"""What the Confluence source, the live checks and the Jira tools share: one HTTP client, and who is who."""
