// Replaced by the command table.
