"""Running a policy on a robot. It needs only this package, so it goes where the policy is."""

from ulna_client.policy.base import Observation, Policy, PolicyError
from ulna_client.policy.runner import Rollout, Runner

__all__ = ["Observation", "Policy", "PolicyError", "Rollout", "Runner"]
