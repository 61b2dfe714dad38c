# One look at a running pod, with nothing installed and no restart. Set the user and group to the service's, then:
#   kubectl debug shop-0 -it --target=app --image=poolwatch:1.2.0 --profile=restricted --custom=debug.yaml -- poolwatch status -n Shop
securityContext:
  runAsUser: 1654
  runAsGroup: 1654
  readOnlyRootFilesystem: true
