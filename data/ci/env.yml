%if secrets
env:
  @secrets@
%end
