"""Ways to join several learners' predictions into one."""
