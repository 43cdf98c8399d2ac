extends: .felloe
%if needs
needs: @needs@
%end
%if pool
tags: @pool@
%end
