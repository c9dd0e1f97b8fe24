"""The operator. kopf only watches; level-triggered reconcilers do the rest."""
