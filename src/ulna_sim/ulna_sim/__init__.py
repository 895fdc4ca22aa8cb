"""MuJoCo plants and scenes, and the node that runs them on their own."""
