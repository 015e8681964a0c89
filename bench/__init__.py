"""Times ladle against the databases' own limits and against its peers. docs/performance.md gives the method."""
