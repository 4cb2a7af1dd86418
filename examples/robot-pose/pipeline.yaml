record:
  sensors:
    base: {use: robot-pose, port: 9870}

prepare:
  transcriber: null
