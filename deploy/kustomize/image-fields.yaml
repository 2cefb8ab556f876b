# Makes an overlay's `images` entry reach RANKWIRE_IMAGE too, from which pods copy the wrapper.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
