"""Two workers against one, through whole audits of a mechanism that takes 5 ms."""
