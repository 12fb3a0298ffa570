name: GPU report
description: A wrong result, a crash or a slow op; or how it went on a GPU that we haven't run on
body:
  - type: textarea
    id: story
    attributes:
      label: What happened
      description: What you ran, what you expected, and the whole error if there was one. A few lines that show it help most.
    validations:
      required: true
  - type: textarea
    id: info
    attributes:
      label: python -m torch_metalops info
      description: Your versions, your GPUs, and any GPU that was refused.
      render: text
    validations:
      required: true
  - type: textarea
    id: selftest
    attributes:
      label: python -m torch_metalops selftest
      description: It compares every op with the CPU, and takes some minutes.
      render: text
  - type: textarea
    id: tune
    attributes:
      label: python -m torch_metalops tune
      description: It times your GPU beside your CPU. Its output is Markdown.
