"""The queue's state: jobs, their leases, and what follows when they end."""
