"""What the reports of audits and traces share: fields, JSON and phrases."""
