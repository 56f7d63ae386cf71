# The tuning of the embedded server; src/temporal/launch.ts gives the reasons.
history.transferProcessorMaxPollRPS:
  - value: 1000
history.transferProcessorUpdateAckInterval:
  - value: 1s
system.enableActivityEagerExecution:
  - value: true
history.timerProcessorMaxTimeShift:
  - value: 20ms
frontend.namespaceRPS.visibility:
  - value: 2000
