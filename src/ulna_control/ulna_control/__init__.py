"""Control laws, the limiter, and the controller manager that runs them."""
